package change

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// Migrate runs one of the commands of "oc adm migrate".
type Migrate struct {
	Args []string
	// Tries and Optional are as in Command.
	Tries    int
	Optional bool
}

func (c Migrate) Describe() Description { return Exec(c.Args...).Describe() }

func (c Migrate) Apply(ctx context.Context, env *Env) error {
	var before []string
	err := env.retry(c.Tries, func() (again bool, _ error) {
		again, err := env.attempt(ctx, host.OCJob, observe.Command(env.Host, c.Args...))
		exit, exited := errors.AsType[*remote.ExitError](err)
		if !exited {
			return again, err
		}
		failures := failedObjects(exit.Stdout)
		if len(failures) == 0 {
			return again, err
		}
		// A master that has just started can refuse for a moment what it then accepts.
		refused := refusedObjects(failures)
		lasting := slices.ContainsFunc(refused, func(object string) bool { return slices.Contains(before, object) })
		before = refused
		return !lasting, &migrationError{exit, failures}
	})
	return env.tolerate(err, c.Optional)
}

// failedObject is an object that could not be written back, and the first line of the reason.
type failedObject struct{ name, reason string }

// failureLine is how oc reports one on standard output. A dump of the object may follow.
var failureLine = regexp.MustCompile(`(?m)^(?:E\d{4} \S+ )?error: +((?:-n \S+ )?\S+/\S+): (.*)$`)

func failedObjects(output string) []failedObject {
	var failures []failedObject
	for _, match := range failureLine.FindAllStringSubmatch(output, -1) {
		failures = append(failures, failedObject{name: match[1], reason: match[2]})
	}
	return failures
}

// refusal matches a rejection by validation or admission, as opposed to a conflict, a timeout or a lost connection.
var refusal = regexp.MustCompile(` is (invalid|forbidden): |denied the request`)

func refusedObjects(failures []failedObject) []string {
	var names []string
	for _, failure := range failures {
		if refusal.MatchString(failure.reason) {
			names = append(names, failure.name)
		}
	}
	return names
}

// migrationError shows the objects that failed, since the last lines of the output seldom do.
type migrationError struct {
	exit     *remote.ExitError
	failures []failedObject
}

func (e *migrationError) Unwrap() error { return e.exit }

func (e *migrationError) Error() string {
	const most = 10
	lines := []string{fmt.Sprintf("%s: %s could not write these objects back; mend or delete them:", e.exit.Host, e.exit.Command)}
	for _, failure := range e.failures[:min(most, len(e.failures))] {
		lines = append(lines, fmt.Sprintf("  %s: %.500s", failure.name, failure.reason))
	}
	if len(e.failures) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(e.failures)-most))
	}
	return strings.Join(lines, "\n")
}
