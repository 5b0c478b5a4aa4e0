"""One file per term that any adaptation method can add to its loss on the target."""
