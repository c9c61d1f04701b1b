"""CSV, Parquet, workbook and JSON files, each opened as a Table."""
