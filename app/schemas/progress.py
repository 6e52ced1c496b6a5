"""What is going on while a user waits."""

from pydantic import BaseModel, Field


class Progress(BaseModel):
    """What is going on now, in words to show to a user."""

    stage: str = Field(
        description="Finding or reading the `tables`, getting the `model` ready, or the question's `steps`."
    )
    activity: str = Field(description="A few words, such as `Writing a program`. They may be reworded.")
    detail: str | None = Field(None, description="How far a download or a conversion has come, in words.")
    share: float | None = Field(None, description="The same as a number, from 0 to 1.")
    nodes: list[str] = Field(
        default_factory=list, description="The `node` of each step under way, in the order that they started."
    )

    def __str__(self) -> str:
        return f"{self.activity}: {self.detail}" if self.detail else self.activity
