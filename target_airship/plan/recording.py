"""`initial: skip`: a first whole model is taken down and not acted on."""

from target_airship.plan.identity import Transition
from target_airship.plan.planner import Planner
from target_airship.state import RECORDING_PHASES, Phase


class Recording(Planner):
    @property
    def _skips_first_run(self) -> bool:
        return self._sync.settings.get("initial") == "skip"

    @property
    def _is_recording(self) -> bool:
        return self._phase in RECORDING_PHASES

    @property
    def _has_anything_to_start_on(self) -> bool:
        """Even an empty model, once recorded, makes every later row new."""
        return self._skips_first_run or super()._has_anything_to_start_on

    def _phase_after(self, transition: Transition) -> Phase:
        """Until a run with rows has ended well, `initial` can still be corrected."""
        phase = super()._phase_after(transition)
        return Phase.RECORDING if phase is Phase.STARTING and self._skips_first_run else phase

    def _finish_recording(self, obstacle: str | None) -> None:
        if obstacle:
            self._plan.faults.append(
                f"The first run is not finished, so nothing will be sent yet: {obstacle}"
            )
        else:
            self._plan.phase = Phase.LIVE
