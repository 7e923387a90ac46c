package report

import (
	"io"
	"strings"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/okdup/okdup/diag"
)

// liveProgress keeps a bar, and a line for each step under way, below the finished steps.
type liveProgress struct {
	terminal io.Writer
	lines    *lineProgress

	display *mpb.Progress
	overall *mpb.Bar
	// busy is keyed by host.
	busy map[string]*busyLine
}

type busyLine struct {
	bar  *mpb.Bar
	text atomic.Pointer[string]
}

func (p *liveProgress) Show(event diag.Event) {
	if event.Type == diag.RunStarted {
		p.start(event.Total)
	}
	if p.display == nil {
		p.lines.Show(event)
		return
	}
	switch event.Type {
	case diag.StepStarted:
		p.lines.heading(event)
		p.begin(event)
	case diag.Changing, diag.Waiting:
		p.say(event)
		if p.lines.verbose {
			p.lines.Show(event)
		}
	case diag.StepDone:
		p.end(event.Host)
		p.overall.Increment()
		p.lines.line(event, p.lines.style.Green("done")+" ", event.Message)
	case diag.StepFailed:
		p.end(event.Host)
		p.lines.Show(event)
	case diag.RunFinished, diag.RunFailed:
		p.Pause()
	default:
		p.lines.Show(event)
	}
}

func (p *liveProgress) start(total int) {
	p.Pause()
	p.display, p.busy = mpb.New(mpb.WithOutput(p.terminal)), map[string]*busyLine{}
	p.lines.w = p.display
	// A bar with a total of its own would end by itself, and the verification is still to come.
	p.overall = p.display.AddBar(0,
		mpb.BarWidth(40), mpb.BarPriority(1<<30),
		mpb.AppendDecorators(decor.CountersNoUnit("%d of %d steps, "), decor.Elapsed(decor.ET_STYLE_GO)))
	p.overall.SetTotal(int64(total), false)
}

func (p *liveProgress) begin(event diag.Event) {
	line := &busyLine{}
	p.busy[event.Host] = line
	p.say(event)
	line.bar = p.display.New(0, mpb.SpinnerStyle().PositionLeft(), mpb.BarWidth(1),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *line.text.Load() })))
}

func (p *liveProgress) say(event diag.Event) {
	line := p.busy[event.Host]
	if line == nil {
		p.lines.Show(event)
		return
	}
	first, _, _ := strings.Cut(event.Message, "\n")
	text := Harmless(strings.TrimSpace(event.Host + " " + event.Step + ": " + first))
	// The display would drop the spinner to make room, and a long wait would look stuck.
	const spinnerWidth = 4
	line.text.Store(new(clipped(text, p.lines.style.width-spinnerWidth)))
}

func (p *liveProgress) end(host string) {
	if line := p.busy[host]; line != nil {
		line.bar.Abort(true)
		delete(p.busy, host)
	}
}

func (p *liveProgress) Pause() {
	if p.display == nil {
		return
	}
	for host := range p.busy {
		p.end(host)
	}
	p.overall.Abort(true)
	p.display.Wait()
	p.display, p.lines.w = nil, p.terminal
}
