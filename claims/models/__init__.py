"""The designs and small models that several claims share."""
