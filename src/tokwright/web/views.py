"""The playground's own templates."""

from tokwright.reports.html.templating import Templates

fill = Templates("tokwright.web")
