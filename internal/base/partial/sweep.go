package partial

// Sweep removes every File in a folder whose process has ended, as Create does.
func Sweep(folder string) { sweep(folder) }
