package remote

import (
	"container/list"
	"errors"
	"sync"
)

// MostHosts is how many hosts the process has files for at once, beside as many idle connections.
// A ProxyCommand takes four, and a transfer one more.
func MostHosts() int {
	const filesEach, enough = 10, 500
	return max(1, int(min(openFilesLimit()/filesEach, enough)))
}

var errIdle = errors.New("the connection was idle, and was closed to make room")

// idleLinks closes the connection that has been unused for longest, when there are too many. A jump
// host's is never among them.
type idleLinks struct {
	most int

	mu    sync.Mutex
	order list.List
}

// lease is a link's place among the idleLinks, whose lock guards it.
type lease struct {
	users int
	idle  *list.Element
}

// use keeps the link's connection open until done is first called.
func (i *idleLinks) use(l *link) (done func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if l.lease.users++; l.lease.idle != nil {
		i.order.Remove(l.lease.idle)
		l.lease.idle = nil
	}
	return sync.OnceFunc(func() {
		if c := i.release(l); c != nil {
			_ = c.Close()
		}
	})
}

// release returns a connection that has to go. Nobody will be given it again.
func (i *idleLinks) release(l *link) *connection {
	i.mu.Lock()
	defer i.mu.Unlock()
	if l.lease.users--; l.lease.users > 0 || l.current.Load() == nil {
		return nil
	}
	if l.lease.idle = i.order.PushBack(l); i.order.Len() <= i.most {
		return nil
	}
	oldest := i.order.Remove(i.order.Front()).(*link)
	oldest.lease.idle = nil
	c := oldest.current.Swap(nil)
	c.end(errIdle)
	return c
}
