package remote

import (
	"context"
	"fmt"
	"strconv"
)

func (p *Pool) connector(Target) func(context.Context) (*connection, error) {
	return func(context.Context) (*connection, error) {
		return nil, failure(BadSettings, "use --lab", "only lab hosts and the local machine can be reached so far")
	}
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port", text)
	}
	return int(port), nil
}
