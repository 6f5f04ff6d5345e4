"""What all kinds of brain share: compiling their code, their memory, tasks and fights."""
