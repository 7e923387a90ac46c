// Package inventory reads an Ansible inventory.
package inventory

import (
	"errors"
	"io"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
)

type (
	Value   = pyvalue.Value
	Options struct {
		Path      string
		ExtraVars []string
	}
	Position struct {
		File string
		Line int
	}
	Inventory struct{}
	Host      struct {
		Name     string
		Position Position
	}
	Connection struct {
		Address                                  string
		Port                                     int
		User, PrivateKeyFile, Password           string
		Local, Become                            bool
		BecomeMethod, BecomeUser, BecomePassword string
		SSHArgs                                  []string
		Timeout                                  time.Duration
	}
)

var errPending = errors.New("the inventory reader is not written yet")

func Load(Options) (*Inventory, error)                   { return nil, errPending }
func (*Inventory) Path() string                          { return "" }
func (*Inventory) Hosts(group string) []*Host            { return nil }
func (*Inventory) Host(name string) *Host                { return nil }
func (*Inventory) Match(pattern string) ([]*Host, error) { return nil, errPending }
func (*Inventory) ListJSON(w io.Writer) error            { return errPending }
func (*Inventory) Findings() diag.Findings               { return nil }
func (*Inventory) Forks() int                            { return 0 }
func (*Host) InGroup(name string) bool                   { return false }
func (*Host) Has(name string) bool                       { return false }
func (*Host) Where(name string) Position                 { return Position{} }
func (*Host) String(name, fallback string) string        { return fallback }
func (*Host) Bool(name string, fallback bool) bool       { return fallback }
func (*Host) Int(name string, fallback int) int          { return fallback }
func (*Host) Strings(name string) []string               { return nil }
func (*Host) Decode(name string, into any) bool          { return false }
func (*Host) Value(name string) (Value, error)           { return Value{}, errPending }
func (*Host) Connection(flags Connection) Connection     { return flags }

// WithDefaults returns the host with values for variables that the inventory does not set, as a
// role's defaults are. Both the values and the host's templates may refer to each other.
func (h *Host) WithDefaults(defaults map[string]Value) *Host { return h }

// Evaluate expands the templates in a value with the host's variables.
func (*Host) Evaluate(v Value) (Value, error) { return v, errPending }

// ErrUnset is the error of Host.Value for a variable that is not set.
var ErrUnset = errors.New("the variable is not set")
