package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
)

// Progress shows the events of a run, one at a time.
type Progress interface {
	Show(diag.Event)
	// Pause ends any live display, so that other text can be written. The next run starts it again.
	Pause()
}

// NewProgress is live on a terminal, and plain lines otherwise. With verbose it names every change.
func NewProgress(w io.Writer, verbose bool) Progress {
	lines := &lineProgress{w: w, style: StyleOf(w), verbose: verbose}
	if lines.style.colour {
		return &liveProgress{terminal: w, lines: lines}
	}
	return lines
}

// JSONProgress writes one event a line.
func JSONProgress(w io.Writer) *EventStream { return &EventStream{lines: json.NewEncoder(w)} }

// EventStream is a Progress for programs.
type EventStream struct {
	// Down goes into the last line.
	Down *diag.Down

	lines *json.Encoder
	// ending is held back, since a run looks at what is down only after it.
	ending *diag.Event
}

// Show ignores a reader that has gone: that is no reason to stop an upgrade, and the log has every event.
func (p *EventStream) Show(event diag.Event) {
	if event.Type == diag.RunFinished || event.Type == diag.RunFailed {
		p.ending = &event
		return
	}
	_ = p.lines.Encode(event)
}

// Pause has nothing to end.
func (*EventStream) Pause() {}

// End writes how the run ended, in the run's own words if it has said that.
func (p *EventStream) End(how diag.EventType, message string) {
	last := diag.Event{APIVersion: diag.APIVersion, Time: time.Now().UTC(), Type: how, Message: message}
	if p.ending != nil && p.ending.Type == how {
		last = *p.ending
	}
	last.Down = p.Down
	_ = p.lines.Encode(last)
}

// Refuse ends the stream with the findings that forbid the run.
func (p *EventStream) Refuse(findings diag.Findings) {
	document := documentOf(findings)
	document.Down = p.Down
	_ = p.lines.Encode(document)
}

type lineProgress struct {
	w              io.Writer
	style          Style
	verbose        bool
	phase          string
	started, total int
}

func (p *lineProgress) Pause() {}

func (p *lineProgress) Show(event diag.Event) {
	switch event.Type {
	case diag.RunStarted:
		p.started, p.total = 0, event.Total
	case diag.StepStarted:
		p.started++
		p.heading(event)
		p.line(event, fmt.Sprintf("[%d/%d] ", p.started, max(p.started, p.total)), event.Message)
	case diag.Changing:
		if p.verbose {
			p.line(event, "  ", event.Message)
		}
	case diag.Waiting:
		p.line(event, "  "+p.style.Yellow("waiting")+" ", event.Message)
	case diag.Notice, diag.Estimate:
		p.line(event, "  ", event.Message)
	case diag.StepFailed:
		p.line(event, "  "+p.style.Red("failed")+" ", event.Step)
	}
}

func (p *lineProgress) heading(event diag.Event) {
	if event.Phase != p.phase {
		p.phase = event.Phase
		fmt.Fprintln(p.w, p.style.Bold("Phase "+p.phase))
	}
}

func (p *lineProgress) line(event diag.Event, mark, text string) {
	text = p.style.Aim(text)
	if event.Host != "" {
		text = event.Host + ": " + text
	}
	const indent = "           "
	lead := p.style.Faint(event.Time.Local().Format(time.TimeOnly)) + " " + mark
	for line := range strings.SplitSeq(lead+hang(text, indent), "\n") {
		fmt.Fprintln(p.w, p.style.wrapLine(line, len("00:00:00 done ")))
	}
}
