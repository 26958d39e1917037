"""The audit of a new contrast: the theorems' conditions one by one, then their conclusions."""
