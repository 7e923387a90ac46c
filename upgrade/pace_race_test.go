//go:build race

package upgrade

import "time"

const hopelessWait = 20 * time.Second
