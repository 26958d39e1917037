"""The results of Germain & Roueff (2009), as claims."""
