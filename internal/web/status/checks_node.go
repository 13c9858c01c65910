package status

import (
	"strings"

	"pith/internal/base/fault"
)

const (
	slowMilliseconds = 256
	// These keep a few odd requests on a quiet node from raising a warning.
	leastSlowVisits = 3
	leastLookups    = 1000
	leastVisits     = 20
)

func noVisits() Finding {
	return Finding{Unknown, fault.Phrasef("There has been no visit in the last 15 minutes."), nil}
}

func checkRedirects(n Node) Finding {
	c := &n.Recent
	if c[Visits] == 0 {
		return noVisits()
	}
	if c[ServerErrors]*100 > c[Visits] {
		return Finding{
			Warning, fault.Phrasef("In the last 15 minutes, %d%% of the visits got an error.", c[ServerErrors]*100/c[Visits]),
			fault.Phrasef("They needed the database while it was not answering. Check the database, and the server’s log."),
		}
	}
	f := Finding{OK, fault.Phrasef("Half of the visits are answered within %d ms, and 99%% within %d ms.", c.within(50), c.within(99)), nil}
	if slow := c.slowerThan(slowMilliseconds); slow >= leastSlowVisits && slow*100 > c[Visits] {
		f.State, f.Advice = Warning, fault.Phrasef("Slow visits are waiting for the database or for a processor. Check the load on both, and the cache.")
	}
	return f
}

func checkCache(n Node) Finding {
	all, missed := n.Recent[Lookups], n.Recent[DatabaseLookups]
	switch {
	case n.FeedFailing:
		return Finding{Failing, fault.Phrasef("The cache cannot learn of new and changed links."), fault.Phrasef("Check this server’s connection to the database.")}
	case n.FilterOverfull:
		return Finding{Warning, fault.Phrasef("The Bloom filter is overfull, so unknown keys reach the database."), fault.Phrasef("Raise --filter-mib.")}
	case all == 0:
		return noVisits()
	}
	f := Finding{OK, fault.Phrasef("%d%% of the look-ups need no query. Links in the cache: %d.", (all-missed)*100/all, n.CachedLinks), nil}
	// A cache that is only warming up, or reloading by age, reads each link that it holds once or twice.
	if missed >= leastLookups && missed*5 > all && missed > 3*n.CachedLinks {
		f.State, f.Advice = Warning, fault.Phrasef("Raise --cache-entries and --cache-mib, and leave --filter-mib above 0.")
	}
	return f
}

func checkClicks(n Node) Finding {
	advice := fault.Phrasef("The database is not taking clicks fast enough. Check its disk and its load; a larger --click-queue rides out a longer stall.")
	switch dropped := n.Recent[DroppedClicks]; {
	case n.Queued >= n.QueueLimit:
		return Finding{Failing, fault.Phrasef("The queue is full. Clicks dropped since the start: %d.", n.Dropped), advice}
	case dropped > 0:
		return Finding{Warning, fault.Phrasef("Clicks dropped in the last 15 minutes: %d.", dropped), advice}
	case n.Queued*2 > n.QueueLimit:
		return Finding{Warning, fault.Phrasef("The queue is %d%% full.", n.Queued*100/n.QueueLimit), advice}
	}
	return Finding{OK, fault.Phrasef("Clicks waiting to be stored: %d. Dropped since the start: %d.", n.Queued, n.Dropped), nil}
}

func checkRedis(n Node) Finding {
	switch {
	case n.Redis == nil:
		return Finding{Off, fault.Phrasef("This server uses no Redis."), nil}
	case !n.Redis.Answers:
		return Finding{Warning, fault.Phrasef("Redis is not answering."), fault.Phrasef("Check Redis and --redis. Links go on working meanwhile, with more load on the database.")}
	case n.Redis.Fill == nil:
	case *n.Redis.Fill < 100:
		return Finding{
			Warning, fault.Phrasef("Redis holds %d%% of the keys.", *n.Redis.Fill),
			fault.Phrasef("The rest are being copied. If the figure stalls or falls, check the server’s log and Redis’s maxmemory."),
		}
	default:
		return Finding{OK, fault.Phrasef("Redis holds every key."), nil}
	}
	return Finding{OK, fault.Phrasef("Redis answers."), nil}
}

// checkProxy does not warn of a few visits, which may be the operator's own, from the same machine.
func checkProxy(n Node) Finding {
	found := judgeAddresses(n)
	if found.State == Warning && n.Recent[Visits] < leastVisits {
		return Finding{Unknown, fault.Phrasef("There have been too few visits in the last 15 minutes to tell."), nil}
	}
	return found
}

// judgeAddresses goes by most of the visits, since any one visitor can send any header.
func judgeAddresses(n Node) Finding {
	c := &n.Recent
	switch {
	case c[Visits] == 0:
		return noVisits()
	case c[UntrustedProxy]*2 > c[Visits]:
		return Finding{
			Warning, fault.Phrasef("Visits come through a proxy that Pith does not trust, so all visitors look like one."),
			fault.Phrasef("Add the proxy’s address to --trusted-proxy."),
		}
	case c[SilentProxy]*2 > c[Visits] && n.Public:
		return Finding{
			Warning, fault.Phrasef("Visits come from a proxy’s address with no X-Forwarded-For, so all visitors look like one."),
			fault.Phrasef("Have the proxy set X-Forwarded-For and X-Forwarded-Host."),
		}
	case c[SilentProxy]*2 > c[Visits]:
		return Finding{Unknown, fault.Phrasef("Visits come from this machine or from a trusted proxy, and --public-url names no public host."), nil}
	case c[FromCloudflare]*2 > c[Visits]:
		return Finding{
			Warning, fault.Phrasef("Visitors appear with Cloudflare’s addresses."),
			fault.Phrasef("Add cloudflare to --trusted-proxy, and have any proxy in between keep X-Forwarded-For."),
		}
	case c[SamePrivateAddress]*10 >= c[Visits]*9:
		return Finding{
			Warning, fault.Phrasef("Nearly all visits come from one private address."),
			fault.Phrasef("If that is a proxy or a load balancer, have it set X-Forwarded-For, and add it to --trusted-proxy."),
		}
	}
	return Finding{OK, fault.Phrasef("Visitors’ own addresses reach Pith."), nil}
}

func checkJobs(n Node) Finding {
	if len(n.FailingJobs) > 0 {
		return Finding{Warning, fault.Phrasef("Failing: %s.", strings.Join(n.FailingJobs, "; ")), fault.Phrasef("The server’s log has each job’s error, under that name.")}
	}
	return Finding{OK, fault.Phrasef("No job is failing."), nil}
}
