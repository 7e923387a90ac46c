//go:build !race

package upgrade

import "time"

// hopelessWait is for waits that are meant to run out. It is long enough for those before them.
const hopelessWait = 4 * time.Second
