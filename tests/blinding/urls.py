"""The classification of every URL, which test_every_url.py requires.

Each URL is requested whatever its class. To classify a new one, add its pattern to the right list.
A parameter with a new name also needs a value in `Study.parameters`, in conftest.py.
"""

HIDDEN_PATTERNS = [
    r".*<(uuid:)?(trial_id|forecast_id)>.*",
]
"""About one trial: for a blinded caller, an arm gives the same response as an unknown id."""

REFUSED_PATTERNS = [
    r"(api/v1/)?groups/<uuid:group_id>/(export\.csv|import/?|doses/|analysis/?|report/)",
]
"""About a group's arms: a blinded caller gets an error."""

PROJECTED_PATTERNS = [
    r"(api/v1/)?groups/?(new/)?",
    r"api/v1/groups/<uuid:group_id>(/(audit|enrollments|observations|corrections|unblind))?",
    r"(api/v1/)?groups/<uuid:group_id>/unblinded.*",
    r"groups/<uuid:group_id>/(|arms/|blinding/|unblind/)",
    r"groups/<uuid:group_id>/subjects/<int:number>/(|label/|correct/|unblind/)",
    r"|trials/(new/(design/|file/)?|example/)",
    r"api/v1/(trials|audit|forecasts|keys|keys/<uuid:key_id>/revoke)",
    r"admin/.*",
    r"metrics",
    r"(api/v1/)?webhooks.*",
]
"""They read trials or groups, and omit whatever a blinded caller must not see."""

UNRELATED_PATTERNS = [
    r"healthz|login/|logout/|password/",
    r"api/v1/(readiness|schema|docs|designs/decision-table)",
    r"(api/v1/)?(studies|schedules).*",
]
"""They read no trial and no group."""
