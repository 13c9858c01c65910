package geo

import (
	"cmp"

	"github.com/oschwald/maxminddb-golang/v2"
)

// nestedRecord is the layout of MaxMind and DB-IP.
type nestedRecord struct {
	Country struct {
		Code string `maxminddb:"iso_code"`
	} `maxminddb:"country"`
	City struct {
		Names struct {
			English string `maxminddb:"en"`
		} `maxminddb:"names"`
	} `maxminddb:"city"`
}

// flatRecord is the layout of ip-location-db.
type flatRecord struct {
	Country string `maxminddb:"country_code"`
	City    string `maxminddb:"city"`
}

// decodePlace detects the layout from the record itself, since the metadata does not name it.
func decodePlace(result maxminddb.Result) (Place, error) {
	var nested nestedRecord
	nestedErr := result.Decode(&nested)
	if nestedErr == nil && nested != (nestedRecord{}) {
		return Place{Country: CountryCode(nested.Country.Code), City: nested.City.Names.English}, nil
	}
	var flat flatRecord
	if err := result.Decode(&flat); err != nil {
		return Place{}, cmp.Or(nestedErr, err)
	}
	if flat.Country == "" {
		// IPinfo has the code here. Other layouts have a map or a name, which is not an error and
		// gives no code.
		_ = result.DecodePath(&flat.Country, "country")
	}
	return Place{Country: CountryCode(flat.Country), City: flat.City}, nil
}
