"""`make-task`: pairs that a test cannot tell apart and that differ in any label. docs/tasks.md gives the method."""
