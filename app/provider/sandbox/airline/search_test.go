package airline_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"purser/app/base/fault"
	"purser/app/flow/travel"
)

func TestAirports(t *testing.T) {
	f := open(t)
	for query, want := range map[string]string{
		"sfo": "SFO", "CAN": "CAN CUN YUL YVR YYZ", " new  YORK ": "JFK EWR", "heathrow airport": "LHR", "Japan": "HND NRT KIX",
		"sao paulo": "GRU", "ZÜRICH": "ZRH", "Xian": "XIY", "London, UK": "LHR LGW", "上海": "PVG SHA", "浦东": "PVG",
		"Atlantis": "", "?": "", "": "",
	} {
		airports, err := f.Airports(t.Context(), query)
		check(t, err)
		var codes []string
		for _, airport := range airports {
			codes = append(codes, airport.Code)
		}
		if got := strings.Join(codes, " "); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestEveryRouteIsPlausible(t *testing.T) {
	f := open(t)
	table, err := os.ReadFile("airports.csv")
	check(t, err)
	airports, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	check(t, err)
	zones := map[string]*time.Location{}
	for _, airport := range airports {
		zones[airport[0]], err = time.LoadLocation(airport[4])
		check(t, err)
	}
	for i, from := range airports {
		for _, to := range airports[:i] {
			if from[2] == to[2] {
				continue
			}
			q := query("")
			q.Origin, q.Destination, q.ReturnDate = from[0], to[0], "2030-04-13"
			offers, err := f.Search(t.Context(), q)
			check(t, err)
			if len(offers) < 4 || len(offers) > 6 {
				t.Fatalf("%+v has %d offers", q, len(offers))
			}
			seen, floor := map[string]bool{}, int64(2*60_00)
			for _, offer := range offers {
				facts, life := fmt.Sprint(offer.Itinerary), offer.ExpiresAt.Sub(f.now)
				if seen[facts] || offer.Price.Minor < floor || offer.Price.Minor > 2*900_00 || life < 3*time.Minute || life > 5*time.Minute {
					t.Fatalf("repeated, out of order or implausible: %+v", offer)
				}
				seen[facts], floor = true, offer.Price.Minor
				checkRoundTrip(t, q, offer.Segments, zones)
			}
		}
	}
}

func checkRoundTrip(t *testing.T, q travel.Query, segments []travel.Segment, zones map[string]*time.Location) {
	t.Helper()
	isLocal := func(moment time.Time, code string) bool {
		return moment.Format(time.RFC3339) == moment.In(zones[code]).Format(time.RFC3339)
	}
	at, ready := q.Origin, time.Time{}
	for _, s := range segments {
		if s.Origin != at || s.DepartsAt.Before(ready) || !isLocal(s.DepartsAt, s.Origin) || !isLocal(s.ArrivesAt, s.Destination) ||
			s.ArrivesAt.Sub(s.DepartsAt) != time.Duration(s.DurationMinutes)*time.Minute || s.DurationMinutes > 19*60 {
			t.Fatalf("%+v cannot be flown as part of %+v", s, segments)
		}
		at, ready = s.Destination, s.ArrivesAt.Add(time.Hour)
	}
	if at != q.Origin || segments[0].DepartsAt.Format(time.DateOnly) != q.Date {
		t.Fatalf("%+v does not fly %+v", segments, q)
	}
}

func TestTodayIsTheOrigins(t *testing.T) {
	f, q := open(t), query("")
	f.now = time.Date(2030, 3, 2, 1, 0, 0, 0, time.UTC) // 17:00 on 1 March in San Francisco
	q.Date = "2030-03-01"
	offers, err := f.Search(t.Context(), q)
	check(t, err)
	for _, offer := range offers {
		if departs := offer.Segments[0].DepartsAt; !departs.After(f.now) {
			t.Errorf("a flight left at %s", departs)
		}
	}
}

func TestFaresFollowCabinPartyAndCurrency(t *testing.T) {
	f, q := open(t), query("")
	one := f.cheapest(q).Price
	q.Adults = 3
	three := f.cheapest(q)
	if three.Price.Minor != 3*one.Minor || strings.Join(three.Travellers, ", ") != "Test Traveller 1, Test Traveller 2, Test Traveller 3" {
		t.Errorf("one adult pays %s, and three get %+v", one, three)
	}
	q.Currency = "JPY"
	if yen := f.cheapest(q).Price; yen != three.Price.Restate("JPY") {
		t.Errorf("%s is %s in yen", three.Price, yen)
	}
	q, below := query(""), one
	for _, q.Cabin = range []string{"premium_economy", "business", "first"} {
		price := f.cheapest(q).Price
		if price.Minor <= below.Minor {
			t.Errorf("%s costs %s, and the cabin below %s", q.Cabin, price, below)
		}
		below = price
	}
}

func TestSearchNamesTheFieldAtFault(t *testing.T) {
	f := open(t)
	for want, spoil := range map[string]func(*travel.Query){
		`origin "XXX" is not`:             func(q *travel.Query) { q.Origin = "XXX" },
		"Find one with search_airports":   func(q *travel.Query) { q.Destination = "Paris" },
		"origin and destination":          func(q *travel.Query) { q.Destination = "sfo" },
		`date "2030-02-30" is not a date`: func(q *travel.Query) { q.Date = "2030-02-30" },
		"date 2030-03-01 is in the past":  func(q *travel.Query) { q.Origin, q.Date = "HND", "2030-03-01" },
		"date 2030-03-01 has no flights":  func(q *travel.Query) { q.Origin, q.Date = "IST", "2030-03-01" },
		"date 2031-03-02 is over a year":  func(q *travel.Query) { q.Date = "2031-03-02" },
		`returnDate "soon"`:               func(q *travel.Query) { q.ReturnDate = "soon" },
		"returnDate 2030-04-09 is before": func(q *travel.Query) { q.ReturnDate = "2030-04-09" },
		"returnDate 2031-03-02 is over":   func(q *travel.Query) { q.ReturnDate = "2031-03-02" },
		"returnDate 2030-04-10 has no":    func(q *travel.Query) { q.Destination, q.ReturnDate = "SYD", q.Date },
		"adults":                          func(q *travel.Query) { q.Adults = 10 },
		"cabin":                           func(q *travel.Query) { q.Cabin = "steerage" },
		"sandboxScenario":                 func(q *travel.Query) { q.Scenario = "storm" },
	} {
		q := query("")
		spoil(&q)
		if _, err := f.Search(t.Context(), q); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}
