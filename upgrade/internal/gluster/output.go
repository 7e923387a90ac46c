// Package gluster reads what the gluster command prints.
package gluster

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Volume is one entry of "gluster volume info".
type Volume struct {
	Name    string
	Started bool
	// Redundant volumes live through the loss of a brick. Only they can be asked about heals.
	Redundant bool
}

// ParseVolumes reads "gluster volume info".
func ParseVolumes(output string) ([]Volume, error) {
	var volumes []Volume
	told := 0
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(line, ":")
		switch value, last := strings.TrimSpace(value), len(volumes)-1; {
		case key == "Volume Name" && (value == "" || value[0] == '-' || strings.ContainsRune(value, 0)):
			return nil, fmt.Errorf("%.60q is not the name of a volume", value)
		case key == "Volume Name":
			volumes = append(volumes, Volume{Name: value})
		case last < 0:
		case key == "Status":
			volumes[last].Started = value == "Started"
			told++
		// A tiered volume has a type for each tier.
		case strings.HasSuffix(strings.TrimSpace(key), "Type"):
			volumes[last].Redundant = volumes[last].Redundant || strings.Contains(value, "Replicate") || strings.Contains(value, "Disperse")
		}
	}
	if text := strings.TrimSpace(output); told != len(volumes) || len(volumes) == 0 && text != "" && text != "No volumes present" {
		return nil, fmt.Errorf("gluster printed %.80q, which is not a list of volumes", text)
	}
	return volumes, nil
}

// Heal is what "gluster volume heal NAME info" says.
type Heal struct {
	// Connected and Away are the hosts of the bricks that answer, and of those that do not.
	Connected, Away []string
	Entries         int
	SplitBrain      bool
}

// ParseHeal reads "gluster volume heal NAME info". A brick counts as away unless it gives a number of entries.
func ParseHeal(output string) (Heal, error) {
	var heal Heal
	awaitsCount := false
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if brick, found := strings.CutPrefix(line, "Brick "); found {
			host, _, _ := strings.Cut(brick, ":/")
			heal.Away, awaitsCount = append(heal.Away, host), true
		} else if count, found := strings.CutPrefix(line, "Number of entries:"); found && awaitsCount {
			if n, err := strconv.ParseUint(strings.TrimSpace(count), 10, 31); err == nil {
				last := len(heal.Away) - 1
				heal.Connected, heal.Away = append(heal.Connected, heal.Away[last]), heal.Away[:last]
				heal.Entries += int(n)
			}
			awaitsCount = false
		}
		heal.SplitBrain = heal.SplitBrain || strings.HasSuffix(line, "Is in split-brain")
	}
	if len(heal.Connected)+len(heal.Away) == 0 {
		return heal, fmt.Errorf("gluster printed %.80q, which names no brick", strings.TrimSpace(output))
	}
	return heal, nil
}

// Err is nil if every brick has every file.
func (h Heal) Err() error {
	switch {
	case len(h.Away) > 0:
		return fmt.Errorf("its brick on %s is not connected", strings.Join(h.Away, ", "))
	case h.SplitBrain:
		return errors.New("it has files in split-brain")
	case h.Entries > 0:
		return fmt.Errorf("its bricks list %d entries to heal", h.Entries)
	}
	return nil
}
