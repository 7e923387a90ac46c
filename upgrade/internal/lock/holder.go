package lock

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"time"
)

// Holder is a run, as the lock file names it.
type Holder struct {
	ID      string    `json:"id"`
	Command string    `json:"command"`
	User    string    `json:"user"`
	Machine string    `json:"machine"`
	Process int       `json:"process"`
	Since   time.Time `json:"since"`
}

// Self is this process, running a command such as "apply".
func Self(command string) Holder {
	holder := Holder{
		ID: rand.Text(), Command: command, User: fmt.Sprint("user ", os.Getuid()),
		Process: os.Getpid(), Since: time.Now().UTC().Truncate(time.Second),
	}
	holder.Machine, _ = os.Hostname() // the name is only for display
	if account, err := user.Current(); err == nil {
		holder.User = account.Username
	}
	return holder
}

func (h Holder) String() string {
	if h.ID == "" {
		return "a run that has not given its name"
	}
	return fmt.Sprintf("'okdup %s' of %s on %s (process %d), since %s", h.Command, h.User, h.Machine, h.Process, h.Since.Format(time.RFC3339))
}

func (h Holder) line() string {
	line, _ := json.Marshal(h) // every field can be encoded
	return string(line)
}

// parseHolder gives the zero Holder for a line that names none.
func parseHolder(line string) Holder {
	var holder Holder
	if json.Unmarshal([]byte(line), &holder) != nil {
		return Holder{}
	}
	return holder
}
