package cincinnati

import "slices"

// Verdict is the status of a condition.
type Verdict string

// Only the cluster's own monitoring can settle what is Unknown.
const (
	Yes     Verdict = "True"
	No      Verdict = "False"
	Unknown Verdict = "Unknown"
)

// Risk is a known issue of an update.
type Risk struct {
	Name    string  `json:"name"`
	Message string  `json:"message"`
	URL     string  `json:"url,omitempty"`
	Applies Verdict `json:"applies"`
	// Query is the PromQL that gives 1 on a cluster that is exposed, and 0 on one that is not.
	Query string `json:"query,omitempty"`
}

type declaredRisk struct {
	Name, Message, URL string
	MatchingRules      []struct {
		Type   string
		PromQL struct{ PromQL string }
	}
}

// weigh says whether an update with these risks is recommended.
func weigh(declared []declaredRisk) (Verdict, []Risk) {
	recommended, risks := Unknown, []Risk(nil)
	for _, d := range declared {
		risk := d.judge()
		if risks = append(risks, risk); risk.Applies == Yes {
			recommended = No
		}
	}
	return recommended, risks
}

// undecidable reports whether one of the risks has no rule that a cluster could evaluate.
func undecidable(risks []Risk) bool {
	return slices.ContainsFunc(risks, func(risk Risk) bool { return risk.Applies == Unknown && risk.Query == "" })
}

// judge goes by the first rule that a cluster could evaluate.
func (d declaredRisk) judge() Risk {
	risk := Risk{Name: d.Name, Message: d.Message, URL: d.URL, Applies: Unknown}
	for _, rule := range d.MatchingRules {
		if rule.Type == "Always" {
			risk.Applies = Yes
			break
		} else if rule.Type == "PromQL" && rule.PromQL.PromQL != "" {
			risk.Query = rule.PromQL.PromQL
			break
		}
	}
	return risk
}
