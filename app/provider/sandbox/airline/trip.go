package airline

import (
	"slices"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/flow/travel"
)

const mostAdults = 9

// trip is a query that makes sense, whatever today's date.
type trip struct {
	travel.Query
	// routes is the way out and, unless the trip is one way, the way back.
	routes []route
}

func readTrip(q travel.Query) (trip, error) {
	from, knownOrigin := findAirport(q.Origin)
	to, knownDestination := findAirport(q.Destination)
	date, dateErr := time.Parse(time.DateOnly, q.Date)
	switch {
	case !knownOrigin:
		return trip{}, unknownAirport("origin", q.Origin)
	case !knownDestination:
		return trip{}, unknownAirport("destination", q.Destination)
	case from.City == to.City:
		return trip{}, fault.New(fault.Invalid, "origin and destination are both in %s. Choose airports in two cities.", from.City)
	case dateErr != nil:
		return trip{}, malformedDate("date", q.Date)
	case q.Adults < 1 || q.Adults > mostAdults:
		return trip{}, fault.New(fault.Invalid, "adults must be from 1 to %d.", mostAdults)
	case cabinPercent[q.Cabin] == 0:
		return trip{}, fault.New(fault.Invalid, "cabin must be economy, premium_economy, business or first.")
	case q.Scenario != "" && !slices.Contains(scenarios, q.Scenario):
		return trip{}, fault.New(fault.Invalid, "sandboxScenario must be one of %s.", strings.Join(scenarios, ", "))
	}
	outbound := route{"outbound", from, to, date}
	if q.ReturnDate == "" {
		return trip{q, []route{outbound}}, nil
	}
	returnDate, err := time.Parse(time.DateOnly, q.ReturnDate)
	if err != nil {
		return trip{}, malformedDate("returnDate", q.ReturnDate)
	}
	if returnDate.Before(date) {
		return trip{}, fault.New(fault.Invalid, "returnDate %s is before date %s.", q.ReturnDate, q.Date)
	}
	return trip{q, []route{outbound, {"return", to, from, returnDate}}}, nil
}

func unknownAirport(field, code string) error {
	return fault.New(fault.Invalid, "%s %.40q is not the code of an airport that is served. Find one with search_airports.", field, code)
}

func malformedDate(field, date string) error {
	return fault.New(fault.Invalid, "%s %.40q is not a date in the form YYYY-MM-DD.", field, date)
}

// checkOnSale refuses dates outside the coming year, by the origin's calendar.
func (t trip) checkOnSale(now time.Time) error {
	origin := t.routes[0].from
	now = now.In(origin.zone())
	// Dates in this form sort as text.
	today, last := now.Format(time.DateOnly), now.AddDate(1, 0, 0).Format(time.DateOnly)
	switch {
	case t.Date < today:
		return fault.New(fault.Invalid, "date %s is in the past: it is %s in %s.", t.Date, today, origin.City)
	case t.Date > last:
		return fault.New(fault.Invalid, "date %s is over a year ahead. Flights are on sale until %s.", t.Date, last)
	case t.ReturnDate > last:
		return fault.New(fault.Invalid, "returnDate %s is over a year ahead. Flights are on sale until %s.", t.ReturnDate, last)
	}
	return nil
}

// schedules lists ways to fly the trip that are still on sale, each as one slot per route.
func (t trip) schedules(now time.Time) ([][]int, error) {
	if err := t.checkOnSale(now); err != nil {
		return nil, err
	}
	outbound := t.routes[0]
	slots := outbound.slotsAfter(now.Add(salesClose))
	if len(slots) == 0 {
		return nil, fault.New(fault.Invalid, "date %s has no flights left from %s. Try the next day.", t.Date, outbound.from.Code)
	}
	var schedules [][]int
	for _, slot := range slots {
		if t.ReturnDate == "" {
			schedules = append(schedules, []int{slot})
		} else if back := t.routes[1].slotsAfter(outbound.journey(slot).arrives().Add(shortestStay)); len(back) > 0 {
			schedules = append(schedules, []int{slot, back[(slot+2)%len(back)]})
		}
	}
	if len(schedules) == 0 {
		return nil, fault.New(fault.Invalid, "returnDate %s has no flight that leaves after the outbound one lands. Try a later day.", t.ReturnDate)
	}
	return schedules, nil
}
