package proc

import "sync"

// maxLog bounds what a talkative daemon can make the lab remember.
const maxLog = 8 << 20

// Log collects the output of several processes. Past a limit it forgets the oldest half.
type Log struct {
	mu   sync.Mutex
	data []byte
}

func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.data = append(l.data, data...); len(l.data) > maxLog {
		l.data = append([]byte(nil), l.data[len(l.data)-maxLog/2:]...)
	}
	return len(data), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.data)
}
