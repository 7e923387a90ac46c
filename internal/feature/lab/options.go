package lab

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// Options shape a lab beyond what its inventory says.
type Options struct {
	// Release is the one that the cluster was installed at: "3.9", "3.10" or "3.11".
	Release string
	// Faults holds each NAME or NAME@HOST.
	Faults []string
	// PodsPerNode is how many pods each compute node gets besides the usual ones.
	PodsPerNode int
	// Latency is added to each round trip over SSH.
	Latency time.Duration
	// Pace is the share of their nominal time that downloads and installations take on the average host.
	Pace float64
}

// timeScale makes a simulated minute pass in 60 milliseconds.
const timeScale = 0.001

func (l *Lab) clockOf(host string) proc.Clock {
	// An idle host's daemons poll less often the more hosts there are, but never less than real ones do.
	return proc.Clock{Scale: timeScale, Pace: l.options.Pace * slowness(host), IdlePause: time.Duration(len(l.cluster.Hosts)) * 100 * time.Millisecond}
}

// slowness is between a half and two. The host's name is its seed, so every lab agrees on it.
func slowness(host string) float64 {
	seed := fnv.New64a()
	seed.Write([]byte(host))
	return math.Exp2(2*rand.New(rand.NewPCG(seed.Sum64(), 0)).Float64() - 1)
}
