"""Bounds on one table and one analysis. The service makes each of them a setting."""

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_cells: int = Field(50_000_000, gt=0, description="Rows times columns in a table.")
    max_columns: int = Field(200_000, gt=0, description="Columns in a table.")
    max_expanded_bytes: int = Field(
        1 << 30, gt=0, description="Size of a workbook or Parquet file once unpacked."
    )
    max_json_depth: int = Field(32, gt=0, description="Nesting of a JSON body.")
    max_terms: int = Field(250_000, gt=0, description="Candidate terms in a search.")
    max_models: int = Field(10_000_000, gt=0, description="Accepted models in a SAMS job.")
    max_run_seconds: int = Field(3600, gt=0, description="Run time of a job.")


DEFAULT_LIMITS = Limits()
