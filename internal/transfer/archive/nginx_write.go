package archive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/transfer/scratch"
)

const (
	// nginx limits a configuration token to 4,096 bytes, so a longer entry is split across several
	// maps.
	partBytes = 3900
	maxParts  = 200
	// NginxEnd starts the last line of a map, which counts its keys and the links that it leaves out.
	NginxEnd = "# End: "
)

const nginxHead = `# Short links from Pith. Include this file in the http block, before any other map, and put
# these lines in the server block for the short domains:
#
#     merge_slashes off;
#     location / {
#         add_header Cache-Control no-store;
#         if ($pith_301) { return 301 $pith_301; }
#         if ($pith_302) { return 302 $pith_302; }
#         if ($pith_307) { return 307 $pith_307; }
#         if ($pith_308) { return 308 $pith_308; }
#         return 404;
#     }

map_hash_max_size 262144;
map_hash_bucket_size 2048;

geo $pith_dollar { default "$"; }
map $args $pith_args { default $args; "~^qr=?(?:&(?<pith_rest>.*))?$" $pith_rest; }
map $pith_args $pith_query { "" ""; default "?$pith_args"; }
map $pith_args $pith_more { "" ""; default "&$pith_args"; }
`

// The visitor's path follows the first \r, which no entry contains, so a path cannot be mistaken
// for an entry.
const nginxTail = `
map "%s\r$uri" $pith_answer {
    "~\\A[^\\r]*?\\n(?<pith_path>[^\\t\\r\\n]++)\\t(?<pith_found>[^\\r\\n]++)[^\\r]*+\\r\\k<pith_path>\\z" $pith_found;
}
`

// printf leaves any error in the buffer, for Flush.
func (m *nginxMap) printf(format string, args ...any) { _, _ = fmt.Fprintf(m.out, format, args...) }

func (m *nginxMap) start(base weburl.Base, domains []*link.Domain) {
	// The = keeps a host from being read as a map keyword, such as default.
	m.printf("%s\nmap \"=$host\" $pith_domain {\n", nginxHead)
	byName := link.Domains{}
	for _, d := range domains {
		byName[d.Name] = d
		if d.Name != "" {
			m.printf("    \"=%s\" \"%[1]s\";\n", d.Name)
		}
		if url, _ := base.On(d.Name).FillIn(d.RootURL, ""); url != "" {
			m.add(d.Name, "", link.DefaultStatus, url)
		}
	}
	twins := byName.Twins(base.Host())
	for _, twin := range slices.Sorted(maps.Keys(twins)) {
		if twins[twin] != "" {
			m.printf("    \"=%s\" \"%s\";\n", twin, twins[twin])
		}
	}
	m.printf("}\n\n")
	for _, d := range domains {
		if d.DefaultKeys {
			m.leaveOut(base.On(d.Name).String(), "also answers the default domain's keys")
		}
	}
}

func (m *nginxMap) leaveOut(shortURL, why string) {
	m.leftOut++
	m.printf("# Left out: %s %s.\n", shortURL, why)
}

func (m *nginxMap) finish() error {
	if err := m.buffer.Flush(); err != nil {
		return err
	}
	groups, err := scratch.NewMap(m.keys)
	if err != nil {
		return err
	}
	defer groups.Close()
	err = m.eachEntry(func(name, entry string) { groups.Put(name, append(groups.Get(name), "\n"+entry...)) })
	variables, quotes := "", strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for part, more := 0, true; more && err == nil; part++ {
		if part == maxParts {
			return fault.Bad("", "too many long destinations have keys that differ only in case; export them in parts, by a filter")
		}
		more, variables = false, fmt.Sprintf("%s${pith_part%d}", variables, part)
		m.printf("\nmap $pith_domain$uri $pith_part%d {\n", part)
		err = m.eachEntry(func(name, entry string) {
			group := string(groups.Get(name))
			if !strings.HasPrefix(group+"\n", "\n"+entry+"\n") { // write each group once, at its first key
				return
			}
			if parts := nginxValue(group); part < len(parts) {
				m.printf("    \"%s\" \"%s\";\n", quotes.Replace(name), parts[part])
				more = more || part+1 < len(parts)
			}
		})
		m.printf("}\n")
	}
	if err = cmp.Or(err, groups.Err()); err != nil {
		return err
	}
	m.printf(nginxTail, variables)
	for _, status := range slices.Sorted(slices.Values(link.RedirectStatuses())) {
		m.printf("map $pith_answer $pith_%d { \"~^%[1]d(?<pith_url>.+)\" $pith_url; }\n", status)
	}
	m.printf("\n%skeys in the map: %d; links left out, which its comments name: %d\n", NginxEnd, m.keys, m.leftOut)
	return nil
}

// nginxValue escapes text, and splits it into tokens short enough for nginx.
func nginxValue(text string) (parts []string) {
	var part strings.Builder
	for _, r := range text {
		if part.Len() >= partBytes {
			parts = append(parts, part.String())
			part.Reset()
		}
		switch c := string(r); c {
		case `\`, `"`:
			part.WriteString(`\` + c)
		case "\n":
			part.WriteString(`\n`)
		case "\t":
			part.WriteString(`\t`)
		case "$":
			part.WriteString("${pith_dollar}")
		case queryMark:
			part.WriteString("${pith_query}")
		case moreQueryMark:
			part.WriteString("${pith_more}")
		default:
			part.WriteRune(r)
		}
	}
	return append(parts, part.String())
}
