package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// StatusError is a refusal, as the API sends it in a Status object.
type StatusError struct {
	Code    int    `json:"code"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message"`
	Details Object `json:"details,omitempty"`
}

func (e *StatusError) Error() string { return e.Message }

func (e *StatusError) object() Object {
	status := Object{"kind": "Status", "apiVersion": "v1", "metadata": Object{}, "status": "Failure", "message": e.Message, "code": e.Code}
	if e.Reason != "" {
		status["reason"] = e.Reason
	}
	if e.Details != nil {
		status["details"] = e.Details
	}
	return status
}

func hasReason(err error, reason string) bool {
	var status *StatusError
	return errors.As(err, &status) && status.Reason == reason
}

// IsNotFound reports whether the object does not exist.
func IsNotFound(err error) bool { return hasReason(err, "NotFound") }

// IsAlreadyExists reports whether a name is taken.
func IsAlreadyExists(err error) bool { return hasReason(err, "AlreadyExists") }

// IsConflict reports whether a write was based on an object that has since changed.
func IsConflict(err error) bool { return hasReason(err, "Conflict") }

func objectError(code int, reason string, r *Resource, name, problem string) *StatusError {
	details := Object{"name": name, "kind": r.Name}
	if r.Group() != "" {
		details["group"] = r.Group()
	}
	return &StatusError{code, reason, fmt.Sprintf("%s %q %s", r, name, problem), details}
}

func notFound(r *Resource, name string) error {
	return objectError(http.StatusNotFound, "NotFound", r, name, "not found")
}

func alreadyExists(r *Resource, name string) error {
	return objectError(http.StatusConflict, "AlreadyExists", r, name, "already exists")
}

func forbidden(r *Resource, name, format string, args ...any) error {
	return objectError(http.StatusForbidden, "Forbidden", r, name, "is forbidden: "+fmt.Sprintf(format, args...))
}

func conflict(r *Resource, name, why string) error {
	err := objectError(http.StatusConflict, "Conflict", r, name, "")
	err.Message = fmt.Sprintf("Operation cannot be fulfilled on %s %q: %s", r, name, why)
	return err
}

func badRequest(format string, args ...any) error {
	return &StatusError{Code: http.StatusBadRequest, Reason: "BadRequest", Message: fmt.Sprintf(format, args...)}
}

var (
	errNoSuchPath = &StatusError{Code: http.StatusNotFound, Reason: "NotFound", Message: "the server could not find the requested resource"}
	errMethod     = &StatusError{Code: http.StatusMethodNotAllowed, Reason: "MethodNotAllowed", Message: "the server does not allow this method on the requested resource"}
)

// problems collects what validation finds.
type problems []Object

func (p *problems) add(field, reason, message string) {
	*p = append(*p, Object{"field": field, "reason": reason, "message": message})
}

func (p *problems) required(field string) { p.add(field, "FieldValueRequired", "Required value") }

func (p *problems) invalid(field string, value any, why string) {
	p.add(field, "FieldValueInvalid", fmt.Sprintf("Invalid value: %s: %s", mustJSON(value), why))
}

func (p problems) err(r *Resource, name string) error {
	if len(p) == 0 {
		return nil
	}
	texts := make([]string, len(p))
	for i, cause := range p {
		texts[i] = cause.Str("field") + ": " + cause.Str("message")
	}
	text := strings.Join(texts, ", ")
	if len(p) > 1 {
		text = "[" + text + "]"
	}
	return &StatusError{http.StatusUnprocessableEntity, "Invalid", fmt.Sprintf("%s %q is invalid: %s", r.Kind, name, text),
		Object{"name": name, "kind": r.Kind, "causes": []Object(p)}}
}
