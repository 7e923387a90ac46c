package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// login offers a server the operator's keys and passwords, for one handshake.
type login struct {
	pool      *Pool
	ctx       context.Context
	settings  *settings
	handshake *handshake
	password  string // from the inventory or -k

	sentPassword bool
	// notes say what could not be offered, in case nothing else works.
	notes []string
}

func (l *login) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// amend adds what the login knows to the handshake's error.
func (l *login) amend(err error) error {
	e := asConnectionError(err)
	if e == nil {
		return err
	}
	if e.Problem == BadLogin && len(l.notes) > 0 {
		e.Cause += " (" + strings.Join(l.notes, "; ") + ")"
	}
	if l.sentPassword {
		e.transient = false // the server may have hung up because it is wrong
	}
	return e
}

func (l *login) canAsk() bool { return l.pool.options.Prompt != nil && !l.settings.batch }

// typingTries is how often the operator may mistype, as with ssh. A stored
// password gets one try, since more would only lock the account.
const typingTries = 3

var errNothingToOffer = errors.New("unable to authenticate: nothing left to offer")

func (l *login) methods() (methods []ssh.AuthMethod) {
	tries := typingTries
	if l.password != "" {
		tries = 1
	}
	for _, name := range l.settings.methods {
		switch {
		case name == "publickey":
			methods = append(methods, l.keyMethod())
		case l.password == "" && !l.canAsk():
		case name == "password":
			methods = append(methods, ssh.RetryableAuthMethod(ssh.PasswordCallback(l.passwords()), tries))
		default:
			methods = append(methods, ssh.RetryableAuthMethod(ssh.KeyboardInteractive(l.challenges()), tries))
		}
	}
	return methods
}

// passwords returns a source of passwords for one method. It gives a known one
// first, so that a redial does not ask again, and then what the operator types.
func (l *login) passwords() func() (string, error) {
	account := l.settings.user + "@" + l.settings.address()
	offered := false
	return func() (string, error) {
		first := !offered
		offered = true
		if l.password != "" {
			if !first {
				return "", errNothingToOffer
			}
			l.sentPassword = true
			return l.password, nil
		}
		l.pool.mu.Lock()
		password, known := l.pool.passwords[account]
		l.pool.mu.Unlock()
		if known && first {
			return password, nil
		}
		password, err := l.ask(fmt.Sprintf("%s@%s's password: ", l.settings.user, l.settings.hostname))
		if err == nil {
			l.pool.options.Redactor.Add(password)
			l.pool.mu.Lock()
			l.pool.passwords[account] = password
			l.pool.mu.Unlock()
		}
		return password, err
	}
}

// challenges answers a request for the password as such, and passes any other,
// such as one for a one-time code, to the operator.
func (l *login) challenges() ssh.KeyboardInteractiveChallenge {
	password := l.passwords()
	return func(_, instruction string, questions []string, _ []bool) (answers []string, err error) {
		answers = make([]string, len(questions))
		for i, question := range questions {
			switch lower := strings.ToLower(question); {
			case strings.Contains(lower, "new password") || strings.Contains(lower, "current"):
				l.note("the password has expired")
				err = errNothingToOffer
			case strings.Contains(lower, "password") && !strings.Contains(lower, "one-time"):
				answers[i], err = password()
			default:
				answers[i], err = l.ask(strings.TrimLeft(fmt.Sprintf("%s\n(%s@%s) %s", instruction, l.settings.user, l.settings.hostname, question), "\n"))
			}
			if err != nil {
				return nil, err
			}
		}
		return answers, nil
	}
}

func (l *login) ask(prompt string) (answer string, err error) {
	if !l.canAsk() {
		l.note("there is no terminal to ask %q", prompt)
		return "", errNothingToOffer
	}
	l.handshake.untimed(func() {
		if err = l.pool.asking.acquire(l.ctx); err == nil {
			defer l.pool.asking.release()
			answer, err = l.pool.secret(l.ctx, prompt)
		}
	})
	if err != nil {
		l.note("%v", err)
		return "", errNothingToOffer
	}
	return answer, nil
}

// secret and confirm are called with p.asking held. Once the operator has
// broken off a question, the other hosts do not each ask theirs.
func (p *Pool) secret(ctx context.Context, prompt string) (answer string, err error) {
	err = p.unlessBrokenOff(ctx, func() (err error) {
		answer, err = p.options.Prompt.Secret(ctx, prompt)
		return err
	})
	return answer, err
}

func (p *Pool) confirm(ctx context.Context, question string) (yes bool, err error) {
	err = p.unlessBrokenOff(ctx, func() (err error) {
		yes, err = p.options.Prompt.Confirm(ctx, question)
		return err
	})
	return yes, err
}

func (p *Pool) unlessBrokenOff(ctx context.Context, ask func() error) error {
	if p.brokenOff != nil {
		return p.brokenOff
	}
	err := ask()
	if ctx.Err() == nil {
		p.brokenOff = err
	}
	return err
}
