package block

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
	"pith/internal/visitor/agent"
)

var (
	midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	testDay  = Day{ID: 1, Start: rollup.QuarterOf(midnight), End: rollup.QuarterOf(midnight) + rollup.UTCDay}
)

// variedVisits have columns that are constant, skewed, and wider than one byte.
func variedVisits(n int) (visits []*click.Visit) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		id := link.ID(1 + random.IntN(1+random.IntN(900)))
		visits = append(visits, &click.Visit{ID: int64(i + 1), Agent: agent.Agent{Bot: i%9 == 0, Browser: []string{"chrome", "firefox"}[i%13/12]}, Click: click.Click{
			Link: id, At: midnight.Add(time.Duration(random.Int64N(86400e6)) * time.Microsecond), Visitor: random.Uint64N(uint64(n)), Flags: click.Scanned * click.Flags(i%2),
			Key: fmt.Sprint("k", id), Destination: fmt.Sprint("https://example.com/", id), Referrer: fmt.Sprintf("https://h%d.example/p", random.IntN(2000)),
			UserAgent: fmt.Sprint("agent ", random.IntN(40)), Language: "de", Country: []string{"", "DE"}[i%2], City: []string{"", "Köln", "a, DE"}[i%3],
		}})
	}
	return visits
}

func blocksOf(visits []*click.Visit) []Block {
	var t Table
	for _, v := range visits {
		t.AddVisit(v)
	}
	return t.Sort(nil).Blocks([]Day{testDay}, nil)
}

func readAll(blocks []Block, visit func(*Reader)) error {
	r := NewReader(nil)
	defer r.Release()
	for i := range blocks {
		if r.Open(&blocks[i]) == nil {
			visit(r)
		}
		if r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

func TestFullBlocksGiveBackEveryVisitAfterAMerge(t *testing.T) {
	visits := variedVisits(2*MaxVisits + 5)
	var merged Table
	if err := readAll(append(blocksOf(visits[:MaxVisits]), blocksOf(visits[MaxVisits:])...), merged.AddBlock); err != nil {
		t.Fatal(err)
	}
	read, last := 0, &click.Visit{}
	err := readAll(merged.Sort(nil).Blocks([]Day{testDay}, nil), func(r *Reader) {
		for _, row := range r.Select(Selection{}) {
			v := r.Visit(row)
			if !reflect.DeepEqual(v, visits[v.ID-1]) || v.Link < last.Link || v.Link == last.Link && v.At.Before(last.At) {
				t.Fatalf("after %+v:\n got %+v\nwant %+v", last, v, visits[v.ID-1])
			}
			read, last = read+1, v
		}
	})
	if err != nil || read != len(visits) {
		t.Fatalf("%d of %d visits: %v", read, len(visits), err)
	}
}

func TestOneLinkIsCountedFromOnePieceOfTheDestinations(t *testing.T) {
	visits, id := variedVisits(MaxVisits), link.ID(500)
	var want int64
	for _, v := range visits {
		if v.Link == id && !v.Bot {
			want++
		}
	}
	var sums rollup.Sums
	pieces, decoded := 0, 0
	err := readAll(blocksOf(visits), func(r *Reader) {
		r.CountLists(r.Select(Selection{Links: Links{id}}), Listing{From: testDay.Start, To: testDay.End}, &sums)
		for _, p := range r.columns[click.Destination].pieces {
			pieces, decoded = pieces+1, decoded+min(1, len(p.values))
		}
	})
	got, _ := sums.Lists.Top(click.Destination, 5)
	if err != nil || pieces < 3 || decoded != 1 || !reflect.DeepEqual(got, []rollup.Share{{Value: "https://example.com/500", Clicks: want}}) {
		t.Fatalf("%v, want %d clicks; %d of %d pieces were decoded: %v", got, want, decoded, pieces, err)
	}
}

func TestVisitorsAreExactWhenTheyDoNotFitAtOnce(t *testing.T) {
	visits := variedVisits(10_000)
	first := map[[2]uint64]rollup.Quarter{}
	for _, v := range visits {
		who, q := [2]uint64{uint64(v.Link % 2), v.Visitor}, rollup.QuarterOf(v.At)
		if before, seen := first[who]; !v.Bot && (!seen || q < before) {
			first[who] = q
		}
	}
	var got, want [2][rollup.UTCDay]int64
	for who, q := range first {
		want[who[0]][q-testDay.Start]++
	}
	blocks, passes, clicks := blocksOf(visits), 0, int64(0)
	scan := Scan{
		Day: testDay, maxSlots: 1024,
		Blocks: func(visit func(*Reader)) error {
			passes++
			return readAll(blocks, visit)
		},
		Select: func(r *Reader, _ bool) []uint16 { return r.Select(Selection{}) },
		Group:  func(_ *Reader, id link.ID, _ uint16) int { return int(id % 2) },
		Totals: func(group int, q rollup.Quarter, t click.Totals) {
			got[group][q-testDay.Start] += t.Visitors
			clicks += t.Clicks + t.BotClicks
		},
	}
	if err := scan.Run(); err != nil || got != want || passes < 8 || clicks != int64(len(visits)) {
		t.Fatalf("%d clicks in %d passes, %v:\n got %v\nwant %v", clicks, passes, err, got, want)
	}
}

func FuzzDamagedBlockIsRefusedOrRead(f *testing.F) {
	whole := blocksOf(variedVisits(150))[0]
	for n := 0; n < len(whole.Facts); n += 13 {
		flipped := append([]byte{}, whole.Facts...)
		flipped[n] ^= 0x55
		f.Add(flipped, whole.Details)
		f.Add(whole.Facts[:n], whole.Details[:n%len(whole.Details)])
	}
	f.Fuzz(func(t *testing.T, facts, details []byte) {
		blocks, rows, counted := []Block{{Label: whole.Label, Facts: facts, Details: details}}, 0, int64(0)
		scan := Scan{
			Day: testDay, Blocks: func(visit func(*Reader)) error { return readAll(blocks, visit) },
			Select: func(r *Reader, _ bool) []uint16 { return r.Select(Selection{Without: click.TurnedAway}) },
			Totals: func(_ int, _ rollup.Quarter, t click.Totals) { counted += t.Clicks + t.BotClicks + t.Conversions },
			Rows: func(r *Reader, _ int, selected []uint16) {
				r.CountLists(selected, Listing{From: testDay.Start, To: testDay.End}, &rollup.Sums{})
				for _, row := range selected {
					r.Visit(row)
				}
				new(Table).AddBlock(r)
				rows = len(selected)
			},
		}
		if err := scan.Run(); err == nil && counted != int64(rows) {
			t.Fatalf("%d of %d rows were counted, and no error", counted, rows)
		}
	})
}
