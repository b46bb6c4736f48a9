package app

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the simulation's first seed")
	steps     = flag.Int("steps", 3*episodeSteps, "how many steps to simulate")
)

// episodeSteps is how long one seed runs on its own database.
const episodeSteps = 2000

// TestSimulation drives every flow at random while providers fail, and holds
// the ledger against a model of what the owners allowed and the providers took.
func TestSimulation(t *testing.T) {
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(max(1, *steps/episodeSteps)) && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) { simulate(t, seed, seen) })
	}
	t.Logf("seen: %v", seen)
	for _, event := range []string{"PAYMENT capture", "TRAVEL_ORDER capture", "BROWSER_PAY capture", "CHECKOUT capture", "refund", "release", "approved", "resolved", "crash"} {
		if *steps >= 3*episodeSteps && !t.Failed() && seen[event] == 0 {
			t.Errorf("no %s happened, so the simulation shows nothing about it", event)
		}
	}
}

// simulation is one episode. It plays the sweeper itself, and a step can run
// inside a provider's call, so races happen in an order that the seed fixes.
type simulation struct {
	*rand.Rand
	*simServer
	model
	t     *testing.T
	seed  uint64
	trace []string
	seen  map[string]int

	faulty bool
	// late are requests that stalled on their way to a provider.
	late []func()
	// advancing are the Operations whose provider calls are out.
	advancing map[string]bool
}

func simulate(t *testing.T, seed uint64, seen map[string]int) {
	s := &simulation{
		Rand: rand.New(rand.NewPCG(seed, 0)), t: t, seed: seed, seen: seen, faulty: true, advancing: map[string]bool{},
		model: model{approvals: map[string]*approvalModel{}, payments: map[string]*paymentModel{}, purchases: map[string]*purchaseModel{}},
	}
	s.start()
	defer s.stop()
	s.openWallet("Ada", "USD")
	s.openWallet("Bo", "JPY")
	for range episodeSteps {
		s.step()
		if s.crashed() {
			s.restart()
		}
	}
	s.settle()
}

type choice struct {
	weight int
	act    func()
}

func (s *simulation) step() {
	a := pick(s, s.agents)
	s.choose(
		choice{50, func() { s.agentStep(a) }},
		choice{14, func() { s.ownerStep(a) }},
		choice{14, s.sweep},
		choice{5, s.jump},
		choice{2, s.deliverLate},
	)
	s.pass(time.Duration(1+s.IntN(500)) * time.Millisecond)
}

func (s *simulation) choose(choices ...choice) {
	total := 0
	for _, c := range choices {
		total += c.weight
	}
	at := s.IntN(total)
	for _, c := range choices {
		if at -= c.weight; at < 0 {
			c.act()
			return
		}
	}
}

func (s *simulation) jump() {
	by := func(most time.Duration) func() {
		return func() { s.pass(time.Duration(s.Float64() * float64(most))) }
	}
	s.choose(choice{40, by(time.Minute)}, choice{20, by(15 * time.Minute)}, choice{6, by(30 * time.Hour)}, choice{1, by(9 * 24 * time.Hour)},
		choice{4, by(-time.Hour)}, choice{2, s.crash}, choice{2, s.doChores})
	s.note("the time is %s", s.clock().Format(time.DateTime))
}

// settle stops the faults and lets days go by. Then nothing may be left open but what is in review.
func (s *simulation) settle() {
	s.faulty = false
	s.note("the faults stop")
	for len(s.late) > 0 {
		s.deliverLate()
	}
	for _, pause := range []time.Duration{time.Second, time.Minute, time.Hour, 25 * time.Hour} {
		for range 4 {
			s.pass(pause)
			s.sweep()
		}
	}
	s.checkSettled()
	var report strings.Builder
	if err := verify(&report, s.settings.Database, ""); err != nil {
		s.fail("%v\n%s", err, &report)
	}
	s.checkNoCardIsKept()
	s.checkReceiptsSpeakToTheOwner()
}

// pick prefers the latest few, which are the likeliest to be under way.
func pick[T any](s *simulation, from []T) T {
	if s.IntN(4) > 0 {
		from = from[max(0, len(from)-8):]
	}
	return from[s.IntN(len(from))]
}

func (s *simulation) note(format string, args ...any) {
	s.trace = append(s.trace, strings.Repeat("  ", len(s.advancing))+fmt.Sprintf(format, args...))
}

// fail prints the seed, and the steps that name the same ids as the violation or came just before it.
func (s *simulation) fail(format string, args ...any) {
	violation := fmt.Sprintf(format, args...)
	ids := regexp.MustCompile(`(op|order|ins)_\w{26}`).FindAllString(violation, -1)
	for i, line := range s.trace {
		if i >= len(s.trace)-10 || slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(line, id) }) {
			s.t.Logf("%5d %.400s", i, line)
		}
	}
	s.t.Fatalf("%s\nRepeat it with: go test ./app -run Simulation -seed %d -steps 1", violation, s.seed)
}

func (s *simulation) must(err error) {
	if err != nil {
		s.fail("%v", err)
	}
}
