package oc

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func execute(s *session, _ *pflag.FlagSet) func([]string) error {
	return s.connected(func(args []string) error {
		if len(args) < 2 {
			return errors.New("expected 'exec POD_NAME COMMAND [ARG1] [ARG2] ... [ARGN]'")
		}
		path := api.Pods.Path("v1", s.namespace(), url.PathEscape(args[0])) + "/exec?" + url.Values{"command": args[1:]}.Encode()
		answer, err := s.do(http.MethodPost, path, nil)
		if err != nil {
			return err
		}
		if code := answer.Int("exitCode"); code != 0 {
			fmt.Fprintf(s.Stderr, "%scommand terminated with exit code %d\n", answer.Str("output"), code)
			return errReported
		}
		s.printf("%s", answer.Str("output"))
		return nil
	})
}
