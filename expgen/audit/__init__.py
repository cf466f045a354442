"""What a dataset can and cannot show: findings, pictures and the report."""
