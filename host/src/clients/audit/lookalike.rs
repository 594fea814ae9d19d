//! Names that are a slip away from a well-known server's.

use crate::clients::package::Source;

const NPM: &str = "
    @modelcontextprotocol/inspector @modelcontextprotocol/server-aws-kb-retrieval
    @modelcontextprotocol/server-brave-search @modelcontextprotocol/server-everart
    @modelcontextprotocol/server-everything @modelcontextprotocol/server-filesystem
    @modelcontextprotocol/server-gdrive @modelcontextprotocol/server-github
    @modelcontextprotocol/server-gitlab @modelcontextprotocol/server-google-maps
    @modelcontextprotocol/server-memory @modelcontextprotocol/server-postgres
    @modelcontextprotocol/server-puppeteer @modelcontextprotocol/server-redis
    @modelcontextprotocol/server-sequential-thinking @modelcontextprotocol/server-slack
    @21st-dev/magic @apify/actors-mcp-server @azure-devops/mcp @azure/mcp
    @brave/brave-search-mcp-server @browserbasehq/mcp-server-browserbase @browsermcp/mcp
    @cloudflare/mcp-server-cloudflare @eslint/mcp @executeautomation/playwright-mcp-server
    @heroku/mcp-server @hubspot/mcp-server @netlify/mcp @notionhq/notion-mcp-server @playwright/mcp
    @sentry/mcp-server @shopify/dev-mcp @smithery/cli @stripe/mcp @supabase/mcp-server-supabase
    @upstash/context7-mcp @wonderwhy-er/desktop-commander chrome-devtools-mcp exa-mcp-server
    figma-developer-mcp firecrawl-mcp mcp-remote mcp-server-kubernetes mongodb-mcp-server
    supergateway task-master-ai tavily-mcp";

const PYPI: &str = "
    awslabs-aws-api-mcp-server awslabs-aws-documentation-mcp-server awslabs-core-mcp-server
    basic-memory blender-mcp duckduckgo-mcp-server elevenlabs-mcp fastmcp markitdown-mcp
    mcp-atlassian mcp-clickhouse mcp-proxy mcp-server-fetch mcp-server-git mcp-server-qdrant
    mcp-server-sentry mcp-server-sqlite mcp-server-time postgres-mcp";

const IMAGES: &str = "ghcr.io/github/github-mcp-server hashicorp/terraform-mcp-server mcp/fetch \
    mcp/filesystem mcp/memory mcp/playwright";

/// Characters from which a scope may hold two slips. Shorter ones are that close by chance.
const LONG_SCOPE: usize = 10;

fn known(source: Source) -> std::str::SplitWhitespace<'static> {
    match source {
        Source::Npm => NPM,
        Source::Uv | Source::Pip => PYPI,
        Source::Image => IMAGES,
    }
    .split_whitespace()
}

/// The well-known name that `name` is mistaken for.
pub fn resembled(source: Source, name: &str) -> Option<&'static str> {
    if known(source).any(|known| known == name) {
        return None;
    }
    known(source).find(|known| is_slip(name, known))
}

/// Whether `name` is a well-known Python server, which on npm is somebody else's package.
pub fn belongs_on_pypi(name: &str) -> bool {
    name.starts_with("mcp-server-") && known(Source::Pip).any(|known| known == name)
}

fn is_slip(name: &str, known: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(['@', '/', '-', '_', '.'], "");
    if name.chars().count().abs_diff(known.len()) > 4 {
        return false;
    }
    // Another scope has another owner, so a slip there is worse than one in the rest of the name.
    let in_scope = name.split_once('/').zip(known.split_once('/')).is_some_and(|(name, known)| {
        name.1 == known.1
            && known.0.len() >= LONG_SCOPE
            && strsim::osa_distance(name.0, known.0) <= 2
    });
    in_scope || letters(name) == letters(known) || strsim::osa_distance(name, known) <= 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_matched_to_the_name_that_was_meant() {
        let slips = "@playwrigth/mcp @playwrite/mcp @playwright/mpc playwright/mcp playwright-mcp \
            @Playwright/mcp @pl\u{430}ywright/mcp";
        let meant: Vec<_> = slips.split(' ').map(|name| resembled(Source::Npm, name)).collect();
        let playwright = Some("@playwright/mcp");
        assert_eq!(
            meant,
            [playwright, None, playwright, playwright, playwright, playwright, playwright]
        );
        assert_eq!(resembled(Source::Npm, "@playrigth/mcp"), playwright);
        assert_eq!(resembled(Source::Uv, "mcp-server-fecth"), Some("mcp-server-fetch"));
    }

    #[test]
    fn a_known_or_merely_similar_name_is_no_slip() {
        let others = ["@playwright/test", "@strapi/mcp", "@modelcontextprotocol/server-pdf"];
        assert!(known(Source::Npm).chain(others).all(|it| resembled(Source::Npm, it).is_none()));
        assert_eq!(resembled(Source::Uv, "mcp-server-file"), None);
    }
}
