"""A ScheduledSparkApplication. A test makes a slot come by moving `nextRun` into the past."""

from datetime import UTC, datetime

from tests.controller.tenant import PROGRAM, Application, Resource, eventually

TEMPLATE = {**PROGRAM, "driver": {}, "executor": {}}


def new_year(year):
    return datetime(year, 1, 1, tzinfo=UTC)


class Schedule(Resource):
    plural = "scheduledsparkapplications"

    def __init__(self, tenant, name="nightly", labels=None, **spec):
        super().__init__(tenant, name)
        spec = {"schedule": "@yearly", "template": TEMPLATE, **spec}
        tenant.declare("ScheduledSparkApplication", name, spec, labels=labels)

    @property
    def state(self):
        return self.status.get("scheduleState")

    @property
    def next_run(self):
        text = self.status.get("nextRun")
        return text and datetime.fromisoformat(text)

    def run_of(self, year):
        return Application(self.tenant, f"{self.name}-{new_year(year).timestamp():.0f}000000000")

    def owe(self, year, **status):
        status |= {"nextRun": f"{year}-01-01T00:00:00Z"}
        self.tenant.patch(f"{self.path}/status", {"status": status})

    def catches_up(self):
        eventually(lambda: self.next_run > datetime.now(UTC), "the slot to be dealt with")

    def fire(self, year):
        self.reaches("Scheduled").owe(year)
        self.catches_up()
        return self.run_of(year)
