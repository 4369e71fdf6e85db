"""The settings of this package. Importing them loads no heavy library."""

from pydantic import Field

from corpus_tools.config import Config


class LlmSettings(Config):
    """The ``[llm]`` table of a pipeline file. There is no default server."""

    base_url: str | None = Field(None, description="An OpenAI-compatible server, such as http://localhost:11434/v1.")
    model: str | None = Field(None, description="The model's name on that server.")
    api_key_env: str | None = Field(None, description="The name of the environment variable that holds its key.")
    temperature: float = Field(0.0, ge=0, le=2, description="Left out for a model that refuses it.")
    max_tokens: int = Field(4096, ge=1, description="The longest reply, reasoning included.")
    timeout: float = Field(300.0, gt=0, description="Seconds to wait for one reply.")
    retries: int = Field(3, ge=0, description="Further tries when the server is busy or cannot be reached.")
