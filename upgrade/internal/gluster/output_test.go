package gluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const volumeInfo = ` 
Volume Name: db
Type: Distributed-Replicate
Status: Started
Transport-type: tcp
Brick1: 10.0.0.1:/bricks/db
 
Volume Name: scratch
Type: Distribute
Status: Started
 
Volume Name: tiered
Type: Tier
Status: Stopped
Cold Tier Type : Disperse
`

func TestParseVolumes(t *testing.T) {
	got, err := ParseVolumes(volumeInfo)
	if want := []Volume{{"db", true, true}, {"scratch", true, false}, {"tiered", false, true}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for output, valid := range map[string]bool{
		"": true, "No volumes present\n": true, "Connection failed.": false, "Volume Name: cut\nType: Repl": false, "Volume Name: --help\nStatus: Started": false,
	} {
		if volumes, err := ParseVolumes(output); len(volumes) > 0 || (err == nil) != valid {
			t.Errorf("%q gave %v, %v", output, volumes, err)
		}
	}
}

func TestParseHeal(t *testing.T) {
	const sound = "Brick a:/b\nStatus: Connected\nNumber of entries: 0\n\n"
	for output, want := range map[string]string{
		sound + sound: "<nil>",
		sound + "Brick b:/b\nStatus: Transport endpoint is not connected\nNumber of entries: -\n": "its brick on b is not connected",
		sound + "Brick fd00::2:/b\n": "its brick on fd00::2 is not connected",
		sound + "Brick b:/b\n/f - Is in split-brain\nStatus: Connected\nNumber of entries: 1\n": "it has files in split-brain",
		"Brick b:/b\n/f\n<gfid:1>\nStatus: Connected\nNumber of entries: 2\n" + sound:           "its bricks list 2 entries to heal",
		"": `gluster printed "", which names no brick`,
	} {
		heal, err := ParseHeal(output)
		if err == nil {
			err = heal.Err()
		}
		if fmt.Sprint(err) != want {
			t.Errorf("%q gave %v, want %s", output, err, want)
		}
	}
}

func TestAVolumeIsHealedOnlyIfEveryBrickSaysZero(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 19))
	for range 500 {
		var output strings.Builder
		healed := true
		for i := range 1 + random.IntN(6) {
			count := []string{"0", "0", "0", "0", "7", "-", "", "-1"}[random.IntN(8)]
			fmt.Fprintf(&output, "Brick h%d:/b\r\nNumber of entries: %s\r\n", i, count)
			healed = healed && count == "0"
		}
		if heal, err := ParseHeal(output.String()); err != nil || (heal.Err() == nil) != healed {
			t.Fatalf("%q gave %+v, %v", &output, heal, err)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add(volumeInfo)
	f.Add("Brick a:/b\nNumber of entries: 0\nNumber of entries: 3\n")
	f.Fuzz(func(t *testing.T, output string) {
		volumes, _ := ParseVolumes(output)
		if slices.ContainsFunc(volumes, func(v Volume) bool { return v.Name == "" || v.Name[0] == '-' }) {
			t.Errorf("a name could pass for an option: %v", volumes)
		}
		if heal, err := ParseHeal(output); err == nil && heal.Err() == nil && !strings.Contains(output, "Number of entries:") {
			t.Error("healed without a count")
		}
	})
}
