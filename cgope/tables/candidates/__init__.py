"""The logged and target tables: joined to the events, sorted through the disk, and checked."""
