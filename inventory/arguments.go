package inventory

// SplitArguments splits ssh options as Ansible does, for Connection.SSHArgs.
func SplitArguments(text string) ([]string, error) { return splitArguments(text) }
