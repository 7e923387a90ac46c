package remote

import "testing"

func TestAFailureShowsBothStreamsUnlessTheOutputIsSecret(t *testing.T) {
	h := &Host{pool: &Pool{options: Options{Redactor: &Redactor{}}}}
	result := Result{Stdout: []byte("the cause\n"), Stderr: []byte("a warning\n")}
	for secret, want := range map[bool]string{
		false: ": oc exited with code 1: the cause\na warning",
		true:  ": oc exited with code 1: a warning",
	} {
		if got := h.exitError(Command{Args: []string{"oc"}, SecretOutput: secret}, reply{result, 1}).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
