"""The trusted types: a log, its candidate lists, and batches of them."""
