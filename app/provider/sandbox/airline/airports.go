package airline

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.
	"unicode"

	"golang.org/x/text/unicode/norm"

	"purser/app/flow/travel"
)

// airportsCSV has the columns code, name, city, country, time zone, latitude, longitude and other names.
//
//go:embed airports.csv
var airportsCSV string

type airport struct {
	travel.Airport
	// latitude and longitude are in radians.
	latitude, longitude float64
	// keywords is all that the airport is found by, folded.
	keywords string
	zone     func() *time.Location
}

// network is every airport served. It is read on first use, to keep start-up cheap.
var network = sync.OnceValue(func() []airport {
	var airports []airport
	for _, row := range must(csv.NewReader(strings.NewReader(airportsCSV)).ReadAll()) {
		a := travel.Airport{Code: row[0], Name: row[1], City: row[2], Country: row[3], TimeZone: row[4]}
		airports = append(airports, airport{
			Airport:   a,
			latitude:  must(strconv.ParseFloat(row[5], 64)) * math.Pi / 180,
			longitude: must(strconv.ParseFloat(row[6], 64)) * math.Pi / 180,
			keywords:  fold(strings.Join([]string{a.Code, a.Name, a.City, a.Country, row[7], "airport"}, " ")),
			zone:      sync.OnceValue(func() *time.Location { return must(time.LoadLocation(a.TimeZone)) }),
		})
	}
	return airports
})

// must is for the embedded table, where an error is a fault in the build.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("airports.csv: %w", err))
	}
	return value
}

// Airports implements travel.Supplier. Each word of the query must begin a word about the airport.
func (Airline) Airports(_ context.Context, query string) ([]travel.Airport, error) {
	query = fold(query)
	found := []travel.Airport{}
	for _, a := range network() {
		if a.matches(query) {
			found = append(found, a.Airport)
		}
	}
	rank := func(a travel.Airport) int {
		switch {
		case fold(a.Code) == query:
			return 0
		case strings.HasPrefix(fold(a.City), query):
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(found, func(a, b travel.Airport) int { return cmp.Compare(rank(a), rank(b)) })
	return found, nil
}

func (a airport) matches(query string) bool {
	for word := range strings.FieldsSeq(query) {
		// Chinese has no spaces, so its words may begin anywhere.
		if !unicode.Is(unicode.Han, []rune(word)[0]) {
			word = " " + word
		}
		if !strings.Contains(" "+a.keywords, word) {
			return false
		}
	}
	return query != ""
}

// fold reduces text to lower-case words with no accents or punctuation.
func fold(text string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r), r == '\'', r == '’':
			return -1
		case unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		default:
			return ' '
		}
	}, norm.NFKD.String(text))
	return strings.Join(strings.Fields(plain), " ")
}

func findAirport(code string) (airport, bool) {
	code = strings.TrimSpace(code)
	for _, a := range network() {
		if strings.EqualFold(a.Code, code) {
			return a, true
		}
	}
	return airport{}, false
}

// kmTo is the great-circle distance.
func (a airport) kmTo(b airport) int {
	const earthRadiusKm = 6371
	cosine := math.Sin(a.latitude)*math.Sin(b.latitude) +
		math.Cos(a.latitude)*math.Cos(b.latitude)*math.Cos(a.longitude-b.longitude)
	return int(earthRadiusKm * math.Acos(min(cosine, 1)))
}
