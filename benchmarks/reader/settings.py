"""How each kind of choice is fitted. These were chosen by cross-validation over the training sites."""

_FIELDS_FIT = ("key_chance", "mean_chance", "least_chance", "expected_cells", "examples_explained")
# More of these never makes a field less likely. Telling the trees so makes up for the few cases of each.
_FOR_A_FIELD = (
    *(
        f"{whose}name_{by}"
        for whose in ("", "shown_", "own_")
        for by in ("meaning", "description", "words", "in_description", "expected", "concept")
    ),
    *(
        f"{stage}{name}"
        for stage in ("", "cut_")
        for name in (
            "fits_type",
            "expected_form",
            "holds_literal",
            "gives_literal",
            "like_literal",
            "values_in_description",
        )
    ),
    *(
        "name_best",
        "name_above_other_columns",
        "name_in_column",
        "place_score",
        "cut_asked_for",
        "examples_given",
        "like_examples",
    ),
    *("values_meaning", "values_expected", "link_shows_key", "words_before_words", "words_before_meaning"),
)
_AGAINST_A_FIELD = (
    "name_below_best_field",
    "place_below_best",
    "examples_contradicted",
    "other_column_needs_it",
    *(
        f"{name}_below_best_cut"
        for name in ("cut_asked_for", "cut_like_literal", "cut_gives_literal", "cut_is_tidy")
    ),
)
_OF_FIELDS = {"rising": _FOR_A_FIELD, "falling": _AGAINST_A_FIELD, "without": ("fields",)}
_OF_HEADERS = (
    "headers_meaning",
    "headers_words",
    "columns_in_markup",
    "columns_in_records",
    "like_key_literal",
)
SETTINGS = {
    "records": {"rounds": 150, "leaves": 40, "most": 25, "smallest": 15, "rising": _OF_HEADERS},
    "place": {"rounds": 120, "leaves": 63, "most": 20, **_OF_FIELDS},
    "field": {"rounds": 250, "leaves": 90, "smallest": 20, "most": 20, **_OF_FIELDS},
    "table": {
        "rounds": 150,
        "leaves": 12,
        "smallest": 10,
        "rising": (
            *_FIELDS_FIT,
            "cells_above_rivals",
            "volume_above_rivals",
            "gives_key_literal",
            "mean_name",
            "literals_given",
        ),
        "without": (
            "has_entry",
            "page_length",
            "page_meaning",
            "query_in_title",
            "columns",
            "wants_number",
            "wants_date",
        ),
    },
    "link": {
        "rounds": 300,
        "leaves": 2,  # there are few cases, so each feature acts alone
        "most": 300,
        "rising": (
            "odds_before",
            "meaning",
            "rare_words",
            "words_in_query",
            "query_in_words",
            "query_in_address",
            "key_meaning",
            "overview",
            "is_key_literal",
            "below_source",
            "same_host",
            "words_in_columns",
            "list_length",
            "opening_meaning",
            "words_in_opening",
            "opens_with_code",
            "like_key_literal",
            "hub_named",
        ),
        "falling": ("depth", "in_margin"),
    },
    "route": {
        "rounds": 150,
        "leaves": 6,
        "smallest": 10,
        "rising": (
            "telling_words",
            "key_meaning_around",
            "naming",
            "keys_with_code",
            "links_with_code",
            "literals_given",
            "mean_name",
            "key_chance",
            "least_chance",
            "columns_found",
            "gives_key_literal",
            "key_literal_listed",
            *(
                f"{part}_{by}"
                for part in ("titles", "hub", "headings", "keys", "link")
                for by in ("meaning", "words")
            ),
        ),
        "falling": (
            "lacks_key_literal",
            "repeated_keys",
            "list_is_aside",
            "list_in_menu",
            "keys_on_other_pages",
            "has_named_part",
            "record_in_menu",
        ),
    },
    "subset": {
        "rounds": 300,
        "leaves": 31,
        "smallest": 10,
        "rising": ("own_relation", "own_relation_lead", "negation_agrees", "value_in_query"),
        "falling": (
            "mention_in_title",
            "inclusion",
            "facets",
            *(f"{n}_below_best" for n in ("facet_named", "facet_concept", "own_relation", "negation_agrees")),
        ),
    },
}
