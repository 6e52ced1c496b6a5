"""A Tablewright tool that has the model split a question into named steps of SQL."""

INSTRUCTIONS = """\
Split the question into simple steps. Reply with one fenced DuckDB query over the table df, in which
each step is a named part of a WITH clause and the final SELECT gives only the answer."""


class Stepwise:
    tasks = ("answer",)
    review = "Check that each step uses the result of the one before."

    async def propose(self, job):
        replies = await job.ask(INSTRUCTIONS)
        return [{"language": "sql", "code": reply} for reply in replies]
