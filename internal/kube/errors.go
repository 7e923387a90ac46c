package kube

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// StatusError is the API's refusal of a request.
type StatusError struct {
	Method, Path string
	Code         int
	Message      string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s %s: %d %s", e.Method, e.Path, e.Code, e.Message)
}

func newStatusError(method, path string, code int, body []byte) *StatusError {
	var status struct {
		Message string
		Details struct{ Causes []struct{ Message string } }
	}
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = summarize(string(body))
	}
	// A refused eviction names its budget only among the causes.
	for _, cause := range status.Details.Causes {
		if !strings.Contains(status.Message, cause.Message) {
			status.Message += " " + cause.Message
		}
	}
	return &StatusError{Method: method, Path: path, Code: code, Message: status.Message}
}

// summarize makes one line of an answer that is no Status. Of a health report it keeps the checks that failed.
func summarize(body string) string {
	var failed []string
	for line := range strings.Lines(body) {
		if check, found := strings.CutPrefix(line, "[-]"); found {
			failed = append(failed, strings.TrimSpace(check))
		}
	}
	if len(failed) > 0 {
		return fmt.Sprintf("%.2000s", strings.Join(failed, "; "))
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(body), " "))
}

// Unauthorized reports whether the kubeconfig is at fault: it is unusable, is not for this API, or gives too few rights.
func Unauthorized(err error) bool {
	_, unusable := errors.AsType[unusableError](err)
	_, otherCA := errors.AsType[x509.UnknownAuthorityError](err)
	return unusable || otherCA || HasStatus(err, http.StatusUnauthorized) || HasStatus(err, http.StatusForbidden)
}

// HasStatus reports whether the API answered with this HTTP status.
func HasStatus(err error, code int) bool {
	var status *StatusError
	return errors.As(err, &status) && status.Code == code
}

type unreachableError struct {
	server *Server
	cause  error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("%s does not answer on %s: %v", e.server.name, e.server.address, e.cause)
}

func (e *unreachableError) Unwrap() error { return e.cause }

// Unreachable reports whether no answer came at all.
func Unreachable(err error) bool {
	var unreachable *unreachableError
	return errors.As(err, &unreachable)
}

// Transient reports whether the same request may well succeed in a moment.
func Transient(err error) bool {
	return Unreachable(err) || serverFault(err) || HasStatus(err, http.StatusTooManyRequests)
}

func serverFault(err error) bool {
	var status *StatusError
	return errors.As(err, &status) && status.Code >= http.StatusInternalServerError
}
