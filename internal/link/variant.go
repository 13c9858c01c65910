package link

import (
	"hash/fnv"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"pith/internal/base/fault"
)

// Variant is one arm of an A/B split.
type Variant struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Weight int64  `json:"weight"`
}

func (v Variant) weightInRange() bool { return v.Weight >= 0 && v.Weight <= maxWeight }

func (c Validation) variants(raw []Variant) ([]Variant, error) {
	if len(raw) > MaxVariants {
		return nil, fault.Bad("variants", "a link can have at most %d", MaxVariants)
	}
	var variants []Variant
	var total int64
	for i, v := range raw {
		field := "variants[" + strconv.Itoa(i) + "]"
		if v.Name = strings.TrimSpace(v.Name); v.Name == "" {
			v.Name = string(rune('A' + i))
		}
		err := CheckLine(field+".name", v.Name, maxVariantName)
		if err == nil {
			v.URL, err = c.url(field+".url", v.URL)
		}
		switch {
		case err != nil:
			return nil, err
		case !v.weightInRange():
			return nil, fault.Bad(field+".weight", "must be from 0 to %d", maxWeight)
		case slices.ContainsFunc(variants, func(other Variant) bool { return other.Name == v.Name }):
			return nil, fault.Bad(field+".name", "is the name of another variant")
		}
		variants, total = append(variants, v), total+v.Weight
	}
	if len(variants) > 0 && total == 0 {
		return nil, fault.Bad("variants", "at least one must have a weight above 0")
	}
	return variants, nil
}

// Choose returns the destination for a visitor, and the name of the variant if one was drawn.
func (t *Target) Choose(v *Visitor) (url, variant string) {
	if rule := ruleFor(t.Controls.Rules, v); rule != nil {
		return rule.URL, ""
	}
	var total int64
	for _, arm := range t.Controls.Variants {
		total += arm.Weight
	}
	// Scaling the hash, unlike taking a remainder, keeps most visitors on their variant when the
	// weights change.
	draw := int64(visitorHash(t.LinkID, v.Address, v.UserAgent) * uint64(total) >> 32)
	for _, arm := range t.Controls.Variants {
		if draw -= arm.Weight; draw < 0 {
			return arm.URL, arm.Name
		}
	}
	return t.URL, ""
}

// visitorHash is 32 bits that are the same for one visitor and link on every node and every day. It is never stored.
func visitorHash(id ID, address netip.Addr, userAgent string) uint64 {
	network := Network(address).As16()
	h := fnv.New64a()
	_, _ = h.Write(append(strconv.AppendInt(network[:], int64(id), 10), userAgent...)) // cannot fail
	n := h.Sum64()
	return (n ^ n>>32) * 0x9e3779b97f4a7c15 >> 32
}

// Network returns the part of an address that is stable for one visitor: all of an IPv4 address, or
// the /64 of an IPv6 one.
func Network(address netip.Addr) netip.Addr {
	if !address.Is6() {
		return address
	}
	return netip.PrefixFrom(address, 64).Masked().Addr()
}
