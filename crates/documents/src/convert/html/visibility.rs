//! Decides which elements of a page are content, and which are hidden or only help to navigate the site.

use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html, Selector};

/// The most style rules that are applied. Each one is tried on every element.
const MAX_RULES: usize = 2_000;
const NEVER_SHOWN: [&str; 12] =
    ["head", "script", "style", "noscript", "template", "svg", "select", "input", "textarea", "dialog", "rt", "rp"];
const NAVIGATION_ROLES: [&str; 6] = ["navigation", "menu", "menubar", "search", "contentinfo", "dialog"];

/// Why an element is left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SkipReason {
    NotText,
    Hidden,
    Navigation,
}

/// The rules of a page's own style sheets that hide or show elements.
#[derive(Default)]
pub(super) struct DisplayRules {
    hiding: Vec<Selector>,
    showing: Vec<Selector>,
    /// Whether some rules are left out, because there are too many.
    pub is_cut: bool,
}

impl DisplayRules {
    /// Collects the rules. Those inside `@media` and the like are passed over, because they hold only on some screens.
    pub fn of(page: &Html) -> Self {
        static NOT_A_RULE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)/\*.*?\*/|@[^{};]*(;|\{([^{}]*\{[^{}]*\})*[^{}]*\})").expect("the pattern is valid")
        });
        let mut rules = Self::default();
        let sheets = page.root_element().descendent_elements().filter(|element| element.value().name() == "style");
        for sheet in sheets.filter(|sheet| sheet.attr("media") != Some("print")) {
            let css: String = sheet.text().collect();
            for (selector, declarations) in
                NOT_A_RULE.replace_all(&css, "").split('}').filter_map(|rule| rule.split_once('{'))
            {
                let list = match hides(declarations) {
                    Some(true) => &mut rules.hiding,
                    Some(false) if selector.contains(['.', '#']) => &mut rules.showing,
                    _ => continue,
                };
                if list.len() < MAX_RULES {
                    list.extend(Selector::parse(selector).ok());
                } else {
                    rules.is_cut = true;
                }
            }
        }
        rules
    }

    pub fn omission(&self, element: ElementRef<'_>) -> Option<SkipReason> {
        let name = element.value().name();
        let matches = |selectors: &[Selector]| selectors.iter().any(|selector| selector.matches(&element));
        let is_hidden = || {
            element.attr("style").and_then(hides).unwrap_or_else(|| {
                element.attr("hidden").is_some_and(|value| value != "until-found")
                    || matches(&self.hiding) && !matches(&self.showing)
            })
        };
        match name {
            "html" | "body" | "main" => None,
            _ if NEVER_SHOWN.contains(&name) => Some(SkipReason::NotText),
            _ if is_navigation(element) => Some(SkipReason::Navigation),
            _ => is_hidden().then_some(SkipReason::Hidden),
        }
    }
}

/// Returns whether CSS declarations hide an element, or `None` if they do not say.
fn hides(declarations: &str) -> Option<bool> {
    let values = declarations.split(';').filter_map(|declaration| {
        let (property, value) = declaration.split_once(':')?;
        let value = value.trim().to_ascii_lowercase();
        match property.trim().to_ascii_lowercase().as_str() {
            "display" => Some(value.starts_with("none")),
            "visibility" => value.starts_with("hidden").then_some(true),
            _ => None,
        }
    });
    values.max()
}

fn is_navigation(element: ElementRef<'_>) -> bool {
    static MENU_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let names = "nav|menu|breadcrumb|crumb|sidebar|side-bar|footer|header|topbar|toolbar|pagination|share|related";
        Regex::new(&format!("(?i){names}")).expect("the pattern is valid")
    });
    let name = element.value().name();
    let labels = || ["id", "class"].into_iter().filter_map(|attribute| element.attr(attribute));
    let is_in = |names: &[&str]| {
        element.ancestors().filter_map(ElementRef::wrap).any(|outer| names.contains(&outer.value().name()))
    };
    let is_page_footer = (name == "footer" || labels().any(|label| label == "footer"))
        && !is_in(&["main", "article", "section", "table", "blockquote", "figure"]);
    let is_cookie_notice = || {
        labels()
            .any(|label| ["cookie-banner", "cookie-notice", "cookie-consent"].iter().any(|kind| label.contains(kind)))
    };
    let may_be_menu = ["header", "aside", "menu"].contains(&name)
        || ["div", "ul", "ol", "section", "table", "p"].contains(&name)
            && labels().any(|label| MENU_NAME.is_match(label));
    name == "nav"
        || element.attr("role").is_some_and(|role| NAVIGATION_ROLES.contains(&role))
        || is_page_footer
        || is_cookie_notice()
        || may_be_menu && is_mostly_links(element)
}

/// Returns true if links hold most of an element's text, and it does not contain the page's main heading or content.
fn is_mostly_links(element: ElementRef<'_>) -> bool {
    let has_content =
        element.descendent_elements().any(|inner| ["h1", "main", "article"].contains(&inner.value().name()));
    let links = element.descendent_elements().filter(|inner| inner.value().name() == "a");
    !has_content && links.map(text_length).sum::<usize>() * 2 > text_length(element)
}

/// Counts the letters and digits in an element.
pub(super) fn text_length(element: ElementRef<'_>) -> usize {
    let texts = element.descendants().filter_map(|node| {
        let parent = ElementRef::wrap(node.parent()?)?;
        node.value().as_text().filter(|_| !NEVER_SHOWN.contains(&parent.value().name()))
    });
    texts.flat_map(|text| text.chars()).filter(|c| c.is_alphanumeric()).count()
}
