package airline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"purser/app/flow/travel"
)

const (
	flightsPerDay    = 5
	longestNonstopKm = 12_500
	// salesClose is how long before a departure its last seat is sold.
	salesClose = time.Hour
	// shortestStay is the least time between landing and flying back.
	shortestStay = 2 * time.Hour
)

var hubs = []string{"LAX", "DFW", "JFK", "GRU", "SCL", "LHR", "IST", "DXB", "JNB", "SIN", "HKG", "HND", "SYD"}

// route is one direction of a trip, on one local date.
type route struct {
	direction string
	from, to  airport
	date      time.Time
}

// journey is the flights that fly a route, in order.
type journey []travel.Segment

func (j journey) departs() time.Time { return j[0].DepartsAt }
func (j journey) arrives() time.Time { return j[len(j)-1].ArrivesAt }

// slotsAfter lists the day's departures that leave later than a moment.
func (r route) slotsAfter(moment time.Time) []int {
	var slots []int
	for slot := range flightsPerDay {
		if r.departure(slot).After(moment) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// departure spreads the day's slots from 06:00 to about 22:00.
func (r route) departure(slot int) time.Time {
	minute := 6*60 + slot*210 + 5*vary(24, r.from.Code, r.to.Code, fmt.Sprint(slot))
	return time.Date(r.date.Year(), r.date.Month(), r.date.Day(), 0, minute, 0, 0, r.from.zone())
}

func (r route) journey(slot int) journey {
	if r.from.kmTo(r.to) <= longestNonstopKm {
		return journey{r.flight(r.from, r.to, slot, r.departure(slot))}
	}
	hub := r.hub()
	first := r.flight(r.from, hub, slot, r.departure(slot))
	layover := time.Duration(90+5*vary(24, first.FlightNumber)) * time.Minute
	return journey{first, r.flight(hub, r.to, slot, first.ArrivesAt.Add(layover))}
}

// hub picks the stop with a small detour and legs of similar length.
func (r route) hub() airport {
	stops := slices.DeleteFunc(slices.Clone(network()), func(a airport) bool {
		return !slices.Contains(hubs, a.Code) || a.City == r.from.City || a.City == r.to.City
	})
	cost := func(stop airport) int {
		there, onward := r.from.kmTo(stop), stop.kmTo(r.to)
		return there + onward + max(there, onward)
	}
	return slices.MinFunc(stops, func(a, b airport) int { return cmp.Compare(cost(a), cost(b)) })
}

func (r route) flight(from, to airport, slot int, departs time.Time) travel.Segment {
	const taxiMinutes, cruiseKmPerHour = 40, 850
	minutes := (taxiMinutes + from.kmTo(to)*60/cruiseKmPerHour) / 5 * 5
	return travel.Segment{
		Direction:       r.direction,
		FlightNumber:    fmt.Sprint(flightPrefix, 100+flightsPerDay*vary(180, from.Code, to.Code)+slot),
		Origin:          from.Code,
		Destination:     to.Code,
		DepartsAt:       departs,
		ArrivesAt:       departs.Add(time.Duration(minutes) * time.Minute).In(to.zone()),
		DurationMinutes: minutes,
	}
}
