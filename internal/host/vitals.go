package host

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/remote"
)

// Vitals is what a host has to work with. What it did not tell is left at zero.
type Vitals struct {
	// Ahead is by how much the host's clock leads this machine's, give or take Margin.
	Ahead, Margin time.Duration
	Memory        int64
	// Release is the line in /etc/redhat-release.
	Kernel, Release string
	// Free maps each folder that was asked for to its free bytes, with those of the disks mounted below it.
	Free map[string]int64
	// Unresolved is true if the name that was asked for has no address.
	Unresolved bool
}

// ReadVitals takes an empty name if there is none to look up.
func ReadVitals(ctx context.Context, conn *remote.Host, name string, folders []string) (Vitals, error) {
	command := script("vitals", append([]string{name}, folders...)...)
	command.ReadOnly = true
	asked := time.Now()
	result, err := conn.Run(ctx, command)
	if err != nil {
		return Vitals{}, err
	}
	return parseVitals(string(result.Stdout), asked, time.Now())
}

// getent's status for a name that is not found, and timeout's for a command that it ended.
const notFound, timedOut = 2, 124

func parseVitals(output string, asked, answered time.Time) (Vitals, error) {
	all, err := records(output)
	if err != nil {
		return Vitals{}, err
	}
	v, mounts := Vitals{Free: map[string]int64{}}, map[string]int64{}
	for _, record := range all {
		if len(record) < 2 {
			continue
		}
		// The range keeps sums and shifts from overflowing.
		number, notNumber := strconv.ParseInt(record[1], 10, 44)
		switch kind, place := record[0], strings.Join(record[2:], "\t"); {
		case kind == "kernel":
			v.Kernel = record[1]
		case kind == "release":
			v.Release = record[1]
		case notNumber != nil || number < 0:
		case kind == "clock":
			// The host read its clock at some moment in between, and dropped the fraction.
			v.Margin = (answered.Sub(asked) + time.Second) / 2
			v.Ahead = time.Unix(number, 0).Add(time.Second).Sub(asked.Add(v.Margin))
		case kind == "memory":
			v.Memory = number << 10
		case kind == "free":
			v.Free[place] = number << 10
		case kind == "mount":
			mounts[place] = number << 10
		case kind == "lookup":
			v.Unresolved = number == notFound || number == timedOut
		}
	}
	if v.Margin == 0 {
		return Vitals{}, errors.New("the host did not give its time")
	}
	for folder := range v.Free {
		for mount, free := range mounts {
			if strings.HasPrefix(mount, folder+"/") {
				v.Free[folder] += free
			}
		}
	}
	return v, nil
}
