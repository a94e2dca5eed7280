"""What the tap and the target share as Singer plugins: settings, failures and progress."""
