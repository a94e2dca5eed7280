"""Airship's events into PostgreSQL, dbt on top of them, and a tag back into Airship. See README.md."""

from pathlib import Path

import dagster as dg
import yaml

HERE = Path(__file__).parent
EXTRACTORS = yaml.safe_load((HERE / "meltano.yml").read_text())["plugins"]["extractors"]
PARTITIONS = [
    extractor["config"]["partition_index"]
    for extractor in EXTRACTORS
    if "partition_index" in extractor.get("config", {})
]

# dagster.yaml lets only one run with this tag go at a time.
ONE_AT_A_TIME = {"airship/pipeline": "airship"}
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


class Programs(dg.ConfigurableResource):
    """Meltano and dbt, which have environments of their own and are found on PATH."""

    def meltano(self, context: dg.AssetExecutionContext, job: str, **env: str) -> dg.MaterializeResult:
        # Meltano's cached catalog would hide the columns that an upgrade or a changed model adds.
        return self._run(context, ["meltano", "run", "--refresh-catalog", job], HERE, env)

    def dbt(self, context: dg.AssetExecutionContext, *arguments: str) -> dg.MaterializeResult:
        return self._run(context, ["dbt", *arguments], HERE / "dbt", {})

    def _run(
        self, context: dg.AssetExecutionContext, command: list[str], folder: Path, env: dict[str, str]
    ) -> dg.MaterializeResult:
        # On a cancel, Pipes interrupts the program and waits for it, so Meltano releases its lock.
        # The wait outlasts the target's request timeout, so no message is left in doubt.
        pipes = dg.PipesSubprocessClient(termination_timeout_seconds=90)
        return pipes.run(context=context, command=command, cwd=str(folder), env=env).get_materialize_result()


def load(job: str, description: str) -> dg.AssetsDefinition:
    # After an upgrade, the partitions' loaders race to add the new columns, and the loser fails once.
    retry = dg.RetryPolicy(max_retries=2, delay=30)

    @dg.asset(name=job.replace("-", "_"), description=description, retry_policy=retry, kinds={"postgres"})
    def loaded(context: dg.AssetExecutionContext, programs: Programs) -> dg.MaterializeResult:
        return programs.meltano(context, job)

    return loaded


loads = [
    *(load(f"events-{index}", "One partition of the event stream.") for index in PARTITIONS),
    load("names-and-consent", "Compliance events, and the REST streams that name messages and lists."),
]


@dg.asset(deps=loads, kinds={"dbt"})
def reports(context: dg.AssetExecutionContext, programs: Programs) -> dg.MaterializeResult:
    """The Airship package's models and our own, with their tests."""
    return programs.dbt(context, "build")


class SyncOptions(dg.Config):
    allow_first_run: bool = False


@dg.asset(deps=[reports])
def engaged_tag(
    context: dg.AssetExecutionContext, programs: Programs, config: SyncOptions
) -> dg.MaterializeResult:
    """The tag `engaged`, on exactly the people in the model `engaged_users`."""
    return programs.meltano(
        context, "engaged-tag", TARGET_AIRSHIP_ALLOW_FIRST_RUN=str(config.allow_first_run)
    )


pipeline = dg.define_asset_job(
    "airship",
    tags=ONE_AT_A_TIME,
    executor_def=dg.multiprocess_executor.configured({"max_concurrent": len(loads)}),
)

first_run = dg.define_asset_job(
    "first_run",
    description="Start this once, by hand. It creates every table, one step at a time, and starts the ledger.",
    tags=ONE_AT_A_TIME,
    executor_def=dg.in_process_executor,
    config={"ops": {"engaged_tag": {"config": {"allow_first_run": True}}}},
)


@dg.schedule(job=pipeline, cron_schedule="0 * * * *", execution_timezone="UTC")
def hourly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Each run reads all that is new, so runs need not pile up behind a slow one."""
    if context.instance.get_runs_count(dg.RunsFilter(tags=ONE_AT_A_TIME, statuses=UNFINISHED)):
        return dg.SkipReason("The last run has not finished.")
    return dg.RunRequest()


defs = dg.Definitions(
    assets=[*loads, reports, engaged_tag],
    jobs=[pipeline, first_run],
    schedules=[hourly],
    resources={"programs": Programs()},
)
